//! `[env]`, `[vars]` and the templates that read them.

use std::collections::BTreeMap;

use toml::de::DeValue;

use crate::programs::commands::tasks::files::{self, refuse};
use crate::programs::commands::tasks::script::is_variable_name;
use crate::programs::commands::tasks::{Env, dotenv, variable};
use crate::programs::{Call, Outcome};
use crate::value::Text;

/// A value of `[env]`, which outlives the parsed file.
#[derive(Clone)]
pub(super) enum Directive {
    Set(String, String),
    Unset(String),
    File(String),
    Path(String),
}

#[derive(Clone)]
pub(super) struct Environment {
    start: Text,
    pub env: Env,
    vars: BTreeMap<String, Text>,
}

/// The fields of a table in the order of the file.
pub(super) fn entries<'v>(table: &'v DeValue) -> Vec<(&'v str, &'v DeValue<'v>)> {
    let mut fields: Vec<_> = table.as_table().into_iter().flatten().collect();
    fields.sort_by_key(|(key, _)| key.span().start);
    fields.into_iter().map(|(key, value)| (key.get_ref().as_ref(), value.get_ref())).collect()
}

/// One string, or a list of them.
pub(super) fn strings(value: &DeValue) -> Option<Vec<String>> {
    match value.as_array() {
        Some(items) => {
            items.iter().map(|item| item.get_ref().as_str().map(str::to_owned)).collect()
        }
        None => Some(vec![value.as_str()?.to_owned()]),
    }
}

/// `None` if the table has one that is not followed.
pub(super) fn directives(table: &DeValue) -> Option<Vec<Directive>> {
    let mut all = Vec::new();
    table.as_table()?;
    for (name, value) in entries(table) {
        match value {
            DeValue::String(text) => all.push(Directive::Set(name.to_owned(), text.to_string())),
            DeValue::Integer(number) if number.radix() == 10 => {
                all.push(Directive::Set(name.to_owned(), number.as_str().to_owned()))
            }
            DeValue::Boolean(true) => all.push(Directive::Set(name.to_owned(), "true".to_owned())),
            DeValue::Boolean(false) => all.push(Directive::Unset(name.to_owned())),
            DeValue::Table(_) if name == "_" => {
                for (kind, value) in entries(value) {
                    let directive = match kind {
                        "file" => Directive::File,
                        "path" => Directive::Path,
                        _ => return None,
                    };
                    all.extend(strings(value)?.into_iter().map(directive));
                }
            }
            _ => return None,
        }
    }
    Some(all)
}

/// The text and the names in its `{{…}}`, in turns. `None` if the template does any more than that.
pub(super) fn split_template(template: &str) -> Option<Vec<&str>> {
    let (mut parts, mut rest) = (Vec::new(), template);
    while let Some((text, after)) = rest.split_once("{{") {
        let (name, after) = after.split_once("}}")?;
        name.trim().split('.').all(is_variable_name).then_some(())?;
        parts.extend([text, name.trim()]);
        rest = after;
    }
    parts.push(rest);
    (!template.contains("{%") && !template.contains("{#")).then_some(parts)
}

impl Environment {
    pub fn new(start: &Text) -> Self {
        Self { start: start.clone(), env: Env::new(), vars: BTreeMap::new() }
    }

    pub fn add_vars(&mut self, call: &mut Call, table: &DeValue, root: &Text) {
        let Some(directives) = directives(table) else { return refuse(call, "this [vars]") };
        for directive in directives {
            let Directive::Set(name, template) = directive else {
                return refuse(call, "this [vars]");
            };
            let value = self.render(call, &template, root);
            self.vars.insert(name, value);
        }
    }

    pub fn add(&mut self, call: &mut Call, table: &DeValue, root: &Text) -> Outcome {
        let Some(directives) = directives(table) else {
            refuse(call, "this [env]");
            return Ok(());
        };
        self.apply(call, &directives, root)
    }

    pub fn apply(&mut self, call: &mut Call, directives: &[Directive], root: &Text) -> Outcome {
        for directive in directives {
            match directive {
                // Only some versions expand that.
                Directive::Set(name, template) if template.contains('$') => {
                    self.render(call, template, root);
                    self.env.push(variable(name, Text::any()));
                }
                Directive::Set(name, template) => {
                    self.env.push(variable(name, self.render(call, template, root)))
                }
                Directive::Unset(name) => self.env.push((name.clone(), None)),
                Directive::File(template) => {
                    let path = self.path(call, template, root);
                    if !path.basename().outline().windows(3).any(|part| part == b"env")
                        || path.outline().contains(&b'*')
                    {
                        refuse(call, &path);
                    }
                    let variables = dotenv::load(call, &path)?.unwrap_or_default();
                    self.env.extend(variables.into_iter().map(|(name, value)| (name, Some(value))));
                }
                Directive::Path(template) => {
                    let rest = self.value_of(call, "PATH").unwrap_or_default();
                    self.env.push(variable(
                        "PATH",
                        self.path(call, template, root).plus(":").plus(rest),
                    ));
                }
            }
        }
        Ok(())
    }

    fn value_of(&self, call: &mut Call, name: &str) -> Option<Text> {
        crate::work::charge(crate::work::SCANNED_BYTE * self.env.len());
        match self.env.iter().rev().find(|(own, _)| own == name) {
            Some((_, value)) => value.clone(),
            None => call.env(name),
        }
    }

    pub fn path(&self, call: &mut Call, template: &str, root: &Text) -> Text {
        let path = self.render(call, template, root);
        files::resolved_with_home(call, root, &path)
    }

    pub fn render(&self, call: &mut Call, template: &str, root: &Text) -> Text {
        let Some(parts) = split_template(template) else {
            refuse(call, format_args!("the template {}", Text::from(template)));
            return Text::any();
        };

        let mut text = Text::default();
        for (index, part) in parts.into_iter().enumerate() {
            let value = match part.split_once('.') {
                _ if index % 2 == 0 => Some(part.into()),
                Some(("env", name)) => self.value_of(call, name),
                Some(("vars", name)) => self.vars.get(name).cloned(),
                _ if part == "config_root" => Some(root.clone()),
                _ => (part == "cwd").then(|| self.start.clone()),
            };
            text.push_text(&value.unwrap_or_else(Text::any));
        }
        text
    }
}
