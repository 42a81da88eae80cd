//! `docker` and `kubectl`.

use Role::*;

use super::ask;
use crate::programs::framework::common::subcommands::{Form, dispatch};
use crate::programs::framework::common::surroundings::{in_home, refuse_mentions};
use crate::programs::{Call, Options, Outcome, Program, meanings, roles};
use crate::value::Arg;

pub(super) const DOCKER: Program = Program {
    names: &["docker"],
    about: "`ps`, `logs`, `inspect` and other queries; `stop`, `kill`, `rm` and `rmi`",
    options: None,
    run: |call| ask(call, &DOCKER_OPTIONS, DOCKER_FORMS),
};

pub(super) const KUBECTL: Program = Program {
    names: &["kubectl"],
    about: "`get`, `describe`, `logs` and other queries, unless a plugin fetches credentials",
    options: None,
    run: kubectl,
};

const DOCKER_OPTIONS: Options = Options::leading("-v --version, --help, -D --debug");

const IN_CONTAINER: Form = Form::Unknown("runs code that may write to mounted directories");

const DOCKER_FORMS: &[(&str, Form)] = &[
    ("run, exec, start, restart", IN_CONTAINER),
    (
        "ps, logs, inspect, images, info, version, top, stats, port, diff, history, events, stop,
         kill, wait, container ls, container ps, container logs, container inspect, container stop,
         image ls, image inspect, image history, network ls, network inspect, volume ls,
         volume inspect, context ls, context show, system df, system info",
        Form::Reads,
    ),
    // These change only what the daemon keeps.
    ("rm, rmi, tag, container rm, image rm, image tag, network create, network rm", Form::Reads),
    ("compose", Form::Run(compose)),
];

const COMPOSE_OPTIONS: Options =
    Options::leading("-f --file=, -p --project-name=, --profile=, --env-file=");

const COMPOSE_QUERIES: Options = Options::anywhere(
    "-a --all, -q --quiet, --format=, --services, --status=, -f --follow, -n --tail=, --since=,
     -t --timestamps, --no-color, --no-log-prefix, --short",
);

const COMPOSE_FORMS: &[(&str, Form)] = &[
    ("up, run, exec, start, restart", IN_CONTAINER),
    ("ps, ls, logs, images, top, version, config", Form::ReadsWith(&COMPOSE_QUERIES)),
];

roles! {
    enum Role {
        Settings,
    }
}

const KUBECTL_OPTIONS: Options<Role> = Options::anywhere(
    "-n --namespace=, --context=, -A --all-namespaces, -o --output=, -l --selector=,
     --field-selector=, --sort-by=, --no-headers, --show-labels, -w --watch, -c --container=,
     --all-containers, --tail=, --since=, -p --previous, -f --follow, --timestamps, --client,
     --ignore-not-found, --request-timeout=, --timeout=, --minify",
)
.with(meanings! {
    "--kubeconfig=" => Settings,
});

const KUBECTL_FORMS: &[(&str, Form)] = &[(
    "get, describe, logs, top, explain, events, version, api-resources, api-versions, auth can-i,
     rollout status, rollout history, config view, config current-context, config get-contexts",
    Form::Reads,
)];

fn compose(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = COMPOSE_OPTIONS.parse_args(call, args)?;
    dispatch(call, &parsed.operands, COMPOSE_FORMS)
}

fn kubectl(call: &mut Call) -> Outcome {
    ask(call, &KUBECTL_OPTIONS.untyped(), KUBECTL_FORMS)?;
    let mut files = in_home(call, ".kube/config");
    files.extend(call.setting("KUBECONFIG").iter().flat_map(|list| list.split(b':')));
    if let Some(parsed) = KUBECTL_OPTIONS.try_parse(call) {
        files.extend(parsed.values(Settings).map(|path| path.text.clone()));
    }
    refuse_mentions(call, &files, &["exec:", "\"exec\"", "auth-provider"]);
    Ok(())
}
