//! Settings in a JavaScript module that does nothing but export an object of plain values.

use serde_json::{Map, Value};

use crate::limits::MAX_SETTINGS_NESTING;

const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

/// `None` if the module holds anything else.
pub(super) fn exported(source: &str) -> Option<Value> {
    let mut reader = Reader { rest: source };
    if reader.takes("'use strict'") || reader.takes("\"use strict\"") {
        reader.takes(";");
    }

    let mut named = None;
    if reader.takes("const ") {
        let name = reader.word()?;
        reader.expect("=")?;
        named = Some((name, reader.value(0)?));
        reader.takes(";");
    }

    if !reader.takes("export default") {
        reader.expect("module.exports")?;
        reader.expect("=")?;
    }
    let settings = match named {
        Some((name, value)) => (reader.word()? == name).then_some(value)?,
        None => reader.value(0)?,
    };

    reader.takes(";");
    reader.skip_gaps();
    (reader.rest.is_empty() && settings.is_object()).then_some(settings)
}

struct Reader<'s> {
    rest: &'s str,
}

impl<'s> Reader<'s> {
    fn skip_gaps(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            if self.rest.starts_with("//") {
                self.rest = self.rest.find(LINE_ENDS).map_or("", |end| &self.rest[end..]);
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").map_or("", |split| split.1);
            } else {
                return;
            }
        }
    }

    fn expect(&mut self, start: &str) -> Option<()> {
        self.skip_gaps();
        self.rest = self.rest.strip_prefix(start)?;
        Some(())
    }

    fn takes(&mut self, start: &str) -> bool {
        self.expect(start).is_some()
    }

    fn word(&mut self) -> Option<&'s str> {
        self.skip_gaps();
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
        let word;
        (word, self.rest) = self.rest.split_at(self.rest.bytes().take_while(is_part).count());
        (!word.is_empty()).then_some(word)
    }

    /// Only one without escapes or substitutions.
    fn string(&mut self) -> Option<&'s str> {
        self.skip_gaps();
        let quote = self.rest.chars().next().filter(|first| "'\"`".contains(*first))?;
        let (string, rest) = self.rest[1..].split_once(quote)?;
        if string.contains(['\\', '\r']) || quote == '`' && string.contains("${") {
            return None;
        }

        self.rest = rest;
        Some(string)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_SETTINGS_NESTING {
            return None;
        }

        if self.takes("[") {
            return self.list("]", |reader| reader.value(depth + 1)).map(Value::Array);
        }
        if self.takes("{") {
            let fields = self.list("}", |reader| {
                let key = reader.string().or_else(|| reader.word())?;
                reader.expect(":").filter(|()| key != "__proto__")?;
                Some((key.to_owned(), reader.value(depth + 1)?))
            });
            return Some(Map::from_iter(fields?).into());
        }
        self.string().map(Value::from).or_else(|| serde_json::from_str(self.word()?).ok())
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.takes(end) {
            items.push(item(self)?);
            if !self.takes(",") {
                self.expect(end)?;
                break;
            }
        }
        Some(items)
    }
}

#[test]
fn only_a_plain_object_is_read() {
    for plain in [
        "module.exports = {a: ['b', \"c\",], 'd': {e: 1}};",
        "/** @type {X} */\r\nconst x = {a: [`b`, 'c'], d: {e: 1,}} // y\r\nexport default x\r\n",
    ] {
        assert_eq!(exported(plain).unwrap().to_string(), r#"{"a":["b","c"],"d":{"e":1}}"#);
    }

    for code in [
        "",
        "export default 'other'",
        "export default {a: () => 'b'}",
        "export default {a: b}",
        "export default {a: `${b}`}",
        "export default {a: '1\\'}",
        "export default {a: 'b' + c}",
        "export default {} // \u{2028}run()",
        "const x = {}; export default y",
        "require('x'); module.exports = {}",
    ] {
        assert_eq!(exported(code), None, "{code}");
    }
}
