//! The methods of arrays and sets.

use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Machine, Members, Value};
use crate::value::Truth;

pub(super) fn method(
    machine: &mut Machine,
    id: usize,
    name: &str,
    given: &[Value],
) -> Option<Value> {
    let (array, own) = (Atom::Container(id), Value::from(Atom::Container(id)));
    // It may have been given methods of its own.
    if machine.has_escaped(id) {
        return None;
    }

    Some(match (name, given) {
        ("push", _) => {
            machine.append(id, Members::exact(given.to_vec()));
            Atom::Int(None).into()
        }
        ("pop" | "shift", [])
            if let Some(taken) = machine.take_at(id, Some(-i64::from(name == "pop"))) =>
        {
            taken
        }
        ("unshift" | "add", _) => {
            machine.change(id, given.iter().cloned());
            if name == "add" { own } else { Atom::Int(None).into() }
        }
        ("pop" | "shift" | "delete" | "clear" | "splice", _) => {
            let members = Members::loose(machine.entries(id).values);
            machine.shrink(id);
            machine.change(id, given.iter().skip(2).cloned());
            match name {
                "splice" => machine.container(Shape::List, members),
                "pop" | "shift" => members.any().or(&Value::none()),
                _ => Value::data(),
            }
        }
        ("sort" | "reverse" | "toSorted" | "toReversed", [] | [_]) => {
            let members = Members::loose(machine.entries(id).values);
            if let [compare] = given {
                let any = members.any();
                machine.any_time(|machine| machine.call_back(compare, [any.clone(), any.clone()]));
            }
            if name.starts_with("to") {
                return Some(machine.container(Shape::List, members));
            }
            machine.change(id, []);
            own
        }
        ("slice", _) => {
            let bound = |at: usize| given.get(at).cloned().unwrap_or_else(Value::none);
            machine.slice(&array, &[bound(0), bound(1), Value::none()])
        }
        ("concat", _) => {
            let mut members = machine.entries(id);
            given.iter().for_each(|more| members.append(flattened(machine, more)));
            machine.container(Shape::List, members)
        }
        ("flat", []) => {
            let members = machine.entries(id);
            flat(machine, &members)
        }
        ("join", [] | [_]) => machine.joined(
            &own,
            &given
                .first()
                .cloned()
                .unwrap_or(Value::str(","))
                .map(|it| if let Atom::Str(_) = it { it.clone() } else { Atom::Data }),
        ),
        ("includes" | "has", [member]) => machine.contains(&array, member).into(),
        ("indexOf", [wanted]) => {
            let members = machine.entries(id);
            let tests: Vec<_> = members.values.iter().map(|member| member.equals(wanted)).collect();
            first_position(&tests, members.is_exact)
        }
        ("at", [index]) => machine.entries(id).at(index.as_int()).or(&Value::none()),
        ("entries", []) if machine.shape(id) == Shape::List => {
            let members = machine.entries(id);
            let number =
                |at| if members.is_exact { Value::int(at) } else { Atom::Int(None).into() };
            let pairs = members
                .values
                .iter()
                .enumerate()
                .map(|(at, it)| machine.tuple(vec![number(at), it.clone()]));
            let pairs = Members::loose(pairs);
            machine.view_of(&[own], pairs)
        }
        ("reduce", [callback, start]) => {
            // The result is kept in a list, so that the loop goes on while that grows.
            let results =
                machine.allocate(machine.heap.site, Shape::List, Members::loose([start.clone()]));
            machine.for_each(&own, &mut |machine, member| {
                let so_far = machine.entries(results).any();
                let result = machine
                    .call_back(callback, [so_far, member.clone(), Value::data(), own.clone()]);
                machine.change(results, [result]);
            });
            machine.entries(results).any()
        }
        (
            "every" | "filter" | "find" | "findIndex" | "flatMap" | "forEach" | "map" | "some",
            [callback],
        ) => with_callback(machine, id, name, callback),
        _ => return None,
    })
}

fn flattened(machine: &mut Machine, value: &Value) -> Members {
    let mut all = Members { values: Vec::new(), is_exact: value.only().is_some() };
    for atom in value.atoms() {
        let own = Value::from(atom.clone());
        all.append(match atom {
            Atom::Container(id) if machine.shape(*id) == Shape::List => machine.entries(*id),
            Atom::Tuple(_) => machine.members(&own),
            _ if atom.may_be_anything() => Members::loose([own]),
            _ => Members::exact(vec![own]),
        });
    }
    all
}

fn flat(machine: &mut Machine, members: &Members) -> Value {
    let mut all = Members { values: Vec::new(), is_exact: members.is_exact };
    members.values.iter().for_each(|member| all.append(flattened(machine, member)));
    machine.container(Shape::List, all)
}

fn first_position(tests: &[Truth], is_exact: bool) -> Value {
    match tests.iter().position(|truth| truth.is_possible()) {
        None => Atom::Int(Some(-1)),
        Some(at) if is_exact && tests[at] == Truth::Yes => Atom::Int(Some(at as i64)),
        Some(_) => Atom::Int(None),
    }
    .into()
}

fn with_callback(machine: &mut Machine, id: usize, name: &str, callback: &Value) -> Value {
    let (own, members) = (Value::from(Atom::Container(id)), machine.entries(id));
    let in_order = if members.is_exact && members.values.len() <= MAX_SCRIPT_CANDIDATES {
        members.values.len()
    } else {
        0
    };
    let (is_set, may_stop) =
        (machine.shape(id) == Shape::Set, matches!(name, "every" | "find" | "findIndex" | "some"));

    let (mut seen, mut results, site) = (Vec::new(), Vec::new(), machine.heap.site);
    let is_exact = machine.for_each(&own, &mut |machine, member| {
        let index =
            if seen.len() < in_order { Value::int(seen.len()) } else { Atom::Int(None).into() };
        let mut result = Value::default();
        let given = [member.clone(), if is_set { member.clone() } else { index }, own.clone()];
        let call = |machine: &mut Machine| result = machine.call_back(callback, given);
        if may_stop {
            machine.perhaps(call)
        } else {
            call(machine)
        }
        seen.push(member.clone());
        results.push(result);
    });
    machine.heap.site = site;

    let tests: Vec<_> = results.iter().map(|result| machine.truth(result)).collect();
    let passing = seen.into_iter().zip(&tests).filter(|(_, truth)| truth.is_possible());
    let is_decided = is_exact && !tests.contains(&Truth::Maybe);
    let mut passing =
        Members { values: passing.map(|(member, _)| member).collect(), is_exact: is_decided };
    match name {
        "map" => machine.container(Shape::List, Members { values: results, is_exact }),
        "flatMap" => flat(machine, &Members { values: results, is_exact }),
        "filter" => machine.container(Shape::List, passing),
        "find" if is_decided => passing.values.drain(..).next().unwrap_or_else(Value::none),
        "find" => passing.any().or(&Value::none()),
        "findIndex" => first_position(&tests, is_exact),
        "some" if passing.values.is_empty() => Truth::No.into(),
        "some" if is_exact && tests.contains(&Truth::Yes) => Truth::Yes.into(),
        "every" if tests.iter().all(|truth| *truth == Truth::Yes) => Truth::Yes.into(),
        "forEach" => Value::none(),
        _ => Truth::Maybe.into(),
    }
}
