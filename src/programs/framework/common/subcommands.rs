//! Tables for programs whose first words say what they do.

use crate::programs::{Call, Options, Outcome, Stop};
use crate::value::Arg;

/// What a subcommand does with the arguments after it.
pub(crate) enum Form {
    /// It changes nothing, whatever they are.
    Reads,
    /// It changes nothing with these options and any operands.
    ReadsWith(&'static Options),
    /// It changes nothing when there are none.
    ReadsAlone,
    /// It is never known. The text ends a sentence that starts with the command.
    Unknown(&'static str),
    Run(fn(&mut Call, &[Arg]) -> Outcome),
}

pub(crate) const RUNS_CODE: Form = Form::Unknown("runs project code");
pub(crate) const INSTALLS: Form = Form::Unknown("changes packages, which may run their own code");

/// Runs the first form that `args` start with. Each has its spellings between commas, and a
/// spelling may be several words: `"ps, container ls"`.
pub(crate) fn dispatch(call: &mut Call, args: &[Arg], forms: &[(&str, Form)]) -> Outcome {
    let name = call.name;
    let found = forms.iter().find_map(|(spellings, form)| {
        let mut spellings = spellings.split(',').map(str::trim);
        spellings.find_map(|spelling| Some((spelling, form, after_words(args, spelling)?)))
    });
    let Some((spelling, form, rest)) = found else {
        return Err(match args.first() {
            Some(first) if first.loose || first.known().is_none() => {
                Stop::value(format!("what {name} is to do is only known at run time"))
            }
            Some(first) => Stop::program(format!("{name} {} may change files", first.text)),
            None => Stop::program(format!("{name} may change files")),
        });
    };
    match form {
        Form::Run(run) => return run(call, rest),
        Form::Unknown(does) => return Err(Stop::program(format!("{name} {spelling} {does}"))),
        Form::ReadsAlone if !rest.is_empty() => {
            return Err(Stop::program(format!("{name} {spelling} is only known by itself")));
        }
        Form::ReadsWith(options) => drop(options.parse_args(call, rest)?),
        Form::Reads | Form::ReadsAlone => {}
    }
    call.stdin();
    Ok(())
}

fn after_words<'a>(args: &'a [Arg], words: &str) -> Option<&'a [Arg]> {
    words.split(' ').try_fold(args, |args, word| {
        let (first, rest) = args.split_first()?;
        (!first.loose && first.is(word)).then_some(rest)
    })
}
