//! Holds the binary to the schemas in `docs/schema/`.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::{Value, json};

use crate::case_file;
use crate::project::Project;
use crate::sample_tree::write_sample_tree;

const REQUEST: &str = include_str!("../../docs/schema/request.schema.json");
const ANSWER: &str = include_str!("../../docs/schema/answer.schema.json");

/// Where the answer schema describes an object, and where an answer may have one.
const OBJECTS: [(&str, &str); 3] =
    [("", ""), ("/$defs/effect", "/effects/0"), ("/$defs/unknown", "/unknown/0")];

/// The fields whose values may be added to: the answer's list, the definition, and the name.
const OPEN_FIELDS: [(&str, &str, &str); 3] =
    [("effects", "effect", "op"), ("effects", "effect", "scope"), ("unknown", "unknown", "reason")];

struct Schema(Schemas, SchemaIndex);

impl Schema {
    /// Compiling also holds the schema to its draft.
    fn new(schema: Value) -> Self {
        let (mut schemas, mut compiler) = (Schemas::new(), Compiler::new());
        compiler.add_resource("schema.json", schema).unwrap();
        let index = compiler.compile("schema.json", &mut schemas).unwrap();
        Self(schemas, index)
    }

    fn check(&self, value: &Value) -> Result<(), String> {
        self.0.validate(value, self.1).map_err(|error| format!("{value}\n{error:#}"))
    }
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// The answer schema without its room for later additions.
fn closed_answer_schema() -> Value {
    let mut schema = parsed(ANSWER);
    for (object, _) in OBJECTS {
        schema.pointer_mut(object).unwrap()["additionalProperties"] = json!(false);
    }
    for (_, definition, field) in OPEN_FIELDS {
        schema["$defs"][definition]["properties"][field]["anyOf"][1] = json!(false);
    }
    schema
}

fn answers_to(project: &Project, requests: &[Value]) -> Vec<Value> {
    let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
    let answers = project.run(&[], input).answers();
    assert_eq!(answers.len(), requests.len());
    answers
}

/// The corpus's commands in its tree, and requests for what those may not bring about.
fn varied_answers() -> Vec<Value> {
    let project = Project::new();
    let cwd = project.path.join("home/project");
    write_sample_tree(&cwd).unwrap();
    let mut git_init = Command::new("git");
    git_init.args(["init", "-q", "--template="]).current_dir(&cwd).env_clear();
    assert!(git_init.status().unwrap().success());
    let mut commands = vec![
        "git stash".to_owned(),
        r"touch $'\xff'; cd $'\xfe'; make".to_owned(),
        "chmod +x a.txt; touch out/$RANDOM.log".to_owned(),
        "if".to_owned(),
        "(".repeat(10_000),
    ];
    for file in case_file::corpus_files() {
        let entries = case_file::parse(&fs::read_to_string(file).unwrap()).unwrap();
        commands.extend(entries.into_iter().map(|entry| entry.command));
    }
    let env = json!({"HOME": cwd.parent()});
    let requests = commands.iter().map(|it| json!({"command": it, "cwd": cwd, "env": env}));
    let odd = [json!({"id": [1], "command": ""}), json!({"id": null}), json!([])];
    answers_to(&project, &requests.chain(odd).collect::<Vec<_>>())
}

#[test]
fn answers_have_the_described_fields_and_values_and_no_others() {
    let (answers, described) = (varied_answers(), closed_answer_schema());
    for schema in [Schema::new(parsed(ANSWER)), Schema::new(described.clone())] {
        answers.iter().for_each(|answer| schema.check(answer).unwrap());
    }

    let items = |list| answers.iter().flat_map(move |it: &Value| it[list].as_array().unwrap());
    for (list, definition, field) in OPEN_FIELDS {
        let listed = &described["$defs"][definition]["properties"][field]["anyOf"][0]["enum"];
        let listed: BTreeSet<_> = listed.as_array().unwrap().iter().map(Value::as_str).collect();
        assert_eq!(items(list).map(|item| item[field].as_str()).collect::<BTreeSet<_>>(), listed);
    }
    let objects: [Vec<&Value>; 3] =
        [answers.iter().collect(), items("effects").collect(), items("unknown").collect()];
    for ((definition, _), objects) in OBJECTS.into_iter().zip(objects) {
        let listed = names(&described.pointer(definition).unwrap()["properties"]);
        assert_eq!(objects.into_iter().flat_map(names).collect::<BTreeSet<_>>(), listed);
    }
}

fn names(object: &Value) -> BTreeSet<&String> {
    object.as_object().unwrap().keys().collect()
}

#[test]
fn only_the_published_schema_allows_additions() {
    let (published, closed) = (Schema::new(parsed(ANSWER)), Schema::new(closed_answer_schema()));
    let answer = Project::new().run(&["make > log"], "").answer();
    closed.check(&answer).unwrap();
    let new_fields = OBJECTS.map(|(_, object)| (object.to_owned(), "novel"));
    let new_values = OPEN_FIELDS.map(|(list, _, field)| (format!("/{list}/0"), field));
    for (object, field) in new_fields.into_iter().chain(new_values) {
        let mut later = answer.clone();
        later.pointer_mut(&object).unwrap()[field] = json!("novel");
        published.check(&later).unwrap();
        assert!(closed.check(&later).is_err(), "{later}");
    }
}

#[test]
fn the_published_schema_refuses_a_broken_answer() {
    let published = Schema::new(parsed(ANSWER));
    let answer = Project::new().run(&["make > log"], "").answer();
    for (object, field, value) in [
        ("", "version", json!(2)),
        ("", "complete", json!(true)),
        ("", "unknown", json!([])),
        ("", "error", json!("beside a listed path")),
        ("", "files", json!(["relative"])),
        ("/effects/0", "scope", json!("children")),
        ("/effects/0", "pattern", json!("*")),
        ("/unknown/0", "span", json!([0])),
    ] {
        let mut broken = answer.clone();
        broken.pointer_mut(object).unwrap()[field] = value;
        assert!(published.check(&broken).is_err(), "{broken}");
    }
}

#[test]
fn a_request_is_accepted_exactly_if_it_fits_the_schema() {
    let values = json!([null, true, 1, [], ["a"], {}, {"A": "a", "B": null}, {"A": 1},
        "", "src", "a\nb", "a\0b", "bash", "user", "Bash", "gnu", "bsd", "any"]);
    let described = parsed(REQUEST);
    let fields = names(&described["properties"]).into_iter().map(String::as_str);
    let mut requests = vec![json!({}), json!({"cwd": "/"}), json!("true"), json!([]), json!(null)];
    for field in fields.chain(["novel", "tool_input"]) {
        for value in values.as_array().unwrap() {
            let mut request = json!({"command": "true"});
            request[field] = value.clone();
            requests.push(request);
        }
    }
    let (schema, answer_schema) = (Schema::new(described), Schema::new(closed_answer_schema()));
    for (request, answer) in requests.iter().zip(answers_to(&Project::new(), &requests)) {
        let is_accepted = answer.get("error").is_none();
        assert_eq!(is_accepted, schema.check(request).is_ok(), "{request} gave {answer}");
        answer_schema.check(&answer).unwrap();
    }
}
