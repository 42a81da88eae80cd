//! The variables and rules that make has without a makefile.

use crate::value::{Hole, Text};

const VARIABLES: &[(&str, &str)] = &[
    ("AR", "ar"),
    ("ARFLAGS", "rv"),
    ("AS", "as"),
    ("CC", "cc"),
    ("CO", "co"),
    ("COFLAGS", ""),
    ("CPP", "$(CC) -E"),
    ("CTANGLE", "ctangle"),
    ("CWEAVE", "cweave"),
    ("CXX", "g++"),
    ("F77", "$(FC)"),
    ("F77FLAGS", "$(FFLAGS)"),
    ("FC", "f77"),
    ("GET", "get"),
    ("LD", "ld"),
    ("LEX", "lex"),
    ("LINT", "lint"),
    ("M2C", "m2c"),
    ("MAKEINFO", "makeinfo"),
    ("OBJC", "cc"),
    ("OUTPUT_OPTION", "-o $@"),
    ("PC", "pc"),
    ("RM", "rm -f"),
    ("TANGLE", "tangle"),
    ("TEX", "tex"),
    ("TEXI2DVI", "texi2dvi"),
    ("WEAVE", "weave"),
    ("YACC", "yacc"),
    ("COMPILE.c", "$(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c"),
    ("COMPILE.cc", "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c"),
    ("COMPILE.cpp", "$(COMPILE.cc)"),
    ("LINK.c", "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)"),
    ("LINK.cc", "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)"),
    ("LINK.cpp", "$(LINK.cc)"),
    ("LINK.o", "$(CC) $(LDFLAGS) $(TARGET_ARCH)"),
];

/// How the names start of the other variables that it sets, whose values are not worked out.
const OTHER_VARIABLES: &str = "CHECKOUT, COMPILE. LEX. LINK. LINT. PREPROCESS. YACC. SUFFIXES .FEATURES
    .INCLUDE_DIRS .LIBPATTERNS .LOADED .SHELLSTATUS .VARIABLES MAKE_RESTARTS MAKE_TERM MAKEOVERRIDES";

/// A built-in value, and whether it is expanded when it is used.
pub(super) fn variable(name: &str, has_builtins: bool) -> Option<(Text, bool)> {
    if name == "MAKE_VERSION" || name == "MAKE_HOST" {
        return Some((Hole::Name.into(), false));
    }
    if let Some((_, value)) = VARIABLES.iter().find(|(own, _)| *own == name) {
        return has_builtins.then(|| ((*value).into(), true));
    }
    let is_other = OTHER_VARIABLES.split_ascii_whitespace().any(|start| name.starts_with(start));
    is_other.then(|| (Text::any(), false))
}

pub(super) fn variable_names() -> impl Iterator<Item = &'static str> {
    VARIABLES.iter().map(|(name, _)| *name)
}

pub(super) const SUFFIXES: &str = ".out .a .ln .o .c .cc .C .cpp .p .f .F .m .r .y .l .ym .yl .s .S
    .mod .sym .def .h .info .dvi .tex .texinfo .texi .txinfo .w .ch .web .sh .elc .el";

/// The recipes of the suffix rules that are followed, a line for each command.
pub(super) const SUFFIX_RECIPES: &[(&str, &str)] = &[
    (".o", "$(LINK.o) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".c", "$(LINK.c) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".cc", "$(LINK.cc) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".cpp", "$(LINK.cpp) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    (".c.o", "$(COMPILE.c) $(OUTPUT_OPTION) $<"),
    (".cc.o", "$(COMPILE.cc) $(OUTPUT_OPTION) $<"),
    (".cpp.o", "$(COMPILE.cpp) $(OUTPUT_OPTION) $<"),
    (".sh", "cat $< >$@\nchmod a+x $@"),
];

pub(super) const OTHER_SUFFIX_RULES: &str = ".C .p .f .F .m .r .s .S .mod .C.o .p.o .f.o .F.o .m.o
    .r.o .s.o .S.o .mod.o .c.ln .y.ln .l.ln .y.c .l.c .w.c .F.f .r.f .l.r .ym.m .lm.m .S.s .def.sym
    .tex.dvi .texinfo.dvi .texi.dvi .txinfo.dvi .texinfo.info .texi.info .txinfo.info .w.tex
    .web.tex .web.p";

/// The target, the prerequisites, whether the rule is terminal, and its recipe if that is followed.
pub(super) const PATTERN_RULES: &[(&str, &str, bool, Option<&str>)] = &[
    ("%.out", "%", false, Some("rm -f $@\ncp $< $@")),
    ("%.c", "%.w %.ch", false, None),
    ("%.tex", "%.w %.ch", false, None),
    ("%", "%,v", true, None),
    ("%", "RCS/%,v", true, None),
    ("%", "RCS/%", true, None),
    ("%", "s.%", true, None),
    ("%", "SCCS/s.%", true, None),
];
