//! `ffmpeg` and `ffprobe`.

use Role::*;

use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::framework::common::words::is_among;
use crate::programs::framework::getopt::Takes;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Hole, Text};

pub(super) const FFMPEG: Program = Program {
    names: &["ffmpeg", "ffprobe"],
    about: "outputs in the usual formats, with the usual options and filters",
    options: None,
    run,
};

roles! {
    enum Role { Input, Format, Filters }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-y, -n, -nostdin, -nostats, -stats, -hide_banner, -version, -v -loglevel=, -ss=, -t=, -to=, -r=,
     -s=, -c -codec -vcodec -acodec=, -b=, -q -qscale=, -crf=, -preset=, -tune=, -profile=,
     -pix_fmt=, -movflags=, -map=, -map_metadata=, -metadata=, -an, -vn, -sn, -ar=, -ac=, -loop=,
     -frames -vframes=, -framerate=, -shortest, -threads=, -safe=, -update=, -vsync -fps_mode=,
     -select_streams=, -show_entries=, -show_format, -show_streams, -count_frames,
     -of -print_format=",
)
.with(meanings! {
    "-i=" => Input,
    "-f=" => Format,
    "-vf -af -filter -filter_complex -lavfi=" => Filters,
});

/// Formats that are one file each, by name or by ending.
const FORMATS: &str = "aac avi bmp flac gif image2 jpeg jpg m4a matroska mkv mov mp3 mp4 null ogg
    opus png rawvideo srt wav webm webp";

/// Filters that have no option to write a file.
const FILTERS: &str = "aresample atempo atrim color concat crop fade format fps hflip hstack
    overlay pad palettegen scale setpts setsar sine split testsrc thumbnail tile transpose trim vflip
    volume vstack";

/// Filters that have one, with its name.
const REPORTING: &[(&str, &str)] = &[("loudnorm", "stats_file"), ("paletteuse", "debug_kdtree")];

/// Each option is a whole word, and may name streams after a colon.
fn parse(call: &mut Call) -> Outcome<Parsed<Role>> {
    let (mut words, mut rest) = (Vec::new(), call.args.iter());
    while let Some(arg) = rest.next() {
        if !arg.starts_with("-") || arg.is("-") {
            words.push(arg.clone());
            continue;
        }

        let name = arg.split(b':').next().unwrap_or_default();
        let Some(entry) = name.known().filter(|_| !arg.loose).and_then(|name| OPTIONS.find(name))
        else {
            return Err(Stop::program(format!("{}: the option {name} is not known", call.name)));
        };
        words.push(arg.with(name));
        if entry.takes == Takes::Value {
            words.extend(rest.next().cloned());
        }
    }
    OPTIONS.parse_args(call, &words)
}

fn run(call: &mut Call) -> Outcome {
    let parsed = parse(call)?;
    call.may_read_stdin();
    refuse_settings(call, &["FFREPORT"]);

    let is_known = |format: &Arg| is_among(format.outline(), FORMATS) || format.is("concat");
    let mut graphs: Vec<&Arg> = parsed.values(Filters).collect();
    for format in parsed.values(Format).filter(|format| !is_known(format)) {
        if !format.is("lavfi") || call.name == "ffprobe" {
            return Err(Stop::program(format!("{}: the format {format} is not known", call.name)));
        }
        graphs.extend(parsed.values(Input));
    }
    if let Some(graph) = graphs.iter().find(|graph| !graph.as_str().is_some_and(is_plain_graph)) {
        call.report(Stop::program(format!("{}: the filters {graph} are not known", call.name)));
    }

    if call.name == "ffprobe" {
        return Ok(());
    }
    parsed.operands.iter().filter(|output| !output.is("-")).try_for_each(|file| write(call, file))
}

fn is_plain_graph(graph: &str) -> bool {
    graph.split([',', ';']).all(|filter| {
        let mut rest = filter.trim_start();
        while let Some((_, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            rest = after.trim_start();
        }

        let (name, options) = rest.split_once('=').unwrap_or((rest, "="));
        let name = name.split(['[', ' ']).next().unwrap_or_default();
        let are_named = !options.contains(['\\', '\''])
            && options.split(':').all(|option| option.contains('='));
        let is_quiet = |entry: &(&str, &str)| entry.0 == name && !options.contains(entry.1);
        is_among(name, FILTERS) || are_named && REPORTING.iter().any(is_quiet)
    })
}

/// A colon may name a protocol, and `%d` numbers the images of a series.
fn write(call: &mut Call, output: &Text) -> Outcome {
    let unknown = || Stop::value(format!("what ffmpeg makes for {output} is not known"));
    let ending = output.split(b'.').last().unwrap_or_default();
    let name = output.as_str().filter(|name| !name.contains(':')).ok_or_else(unknown)?;
    if !is_among(ending.outline(), FORMATS) && name != "/dev/null" {
        return Err(unknown());
    }

    if let Some((before, pattern)) = name.split_once('%') {
        let after = pattern.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let after =
            after.strip_prefix('d').filter(|after| !after.contains('%')).ok_or_else(unknown)?;
        call.write(&Text::from(before).plus(Hole::Digits).plus(after));
    }
    call.write(output);
    Ok(())
}
