use crate::Userland;
use crate::testing::{Case, case};

fn with(makefile: &str, command: &str) -> Case {
    case(command).setup(&format!("cat > Makefile <<'END'\n{makefile}\nEND"))
}

#[track_caller]
fn check(makefile: &str, command: &str, expected: &str) {
    with(makefile, command).check(expected);
}

/// `touched` is expanded after the lines of `makefile`.
#[track_caller]
fn names(makefile: &str, touched: &str, expected: &str) {
    check(&format!("{makefile}\nall: ; touch {touched}"), "make all", expected);
}

#[test]
fn each_line_has_a_shell_of_its_own() {
    check("x:\n\tcd docs\n\t@touch a\n\t-cd src && \\\n\ttouch b", "make", "a src/b");
    check(".ONESHELL:\nx:\n\tcd docs\n\t@touch a", "make", "docs/a");
    check("SHELL := bash\nx: ; touch {a,b}", "make", "a b");
    check("x:\r\n\ttouch a\r", "make", "a");
}

#[test]
fn what_is_unknown_leaves_the_rest_listed() {
    check("x: y\n\ttouch a\n\tpytest\n\ttouch b\ny: ; touch c", "make", "a b c ?program");
    check("x: ; touch a; echo $(shell uname -a)", "make", "a ?value");
    check("private A = 1\nx: ; touch a", "make", "a ?code");
    case("make").check("?program");
}

#[test]
fn flavours_of_variables() {
    names("A = $(B)\nC := $(B)c\nB = b\nB ?= no\nC += $(B)2", "$A $C", "b c b2");
    names("A != echo a\ndefine B\nb\nendef\nN = B", "$A $($N) ${N:B=c}", "a b c");
    names("A = a # note\nB = \\#b", "'$Ax' '$B'", "'a x' '#b'");
}

#[test]
fn the_command_line_and_the_environment() {
    let makefile = "A = a\noverride B = b\nC ?= c\nx: ; touch $A $B $C";
    check(makefile, "make A=1 B=2", "1 b c");
    check(makefile, "A=1 C=3 make", "a b 3");
    check(makefile, "A=1 make -e", "1 b c");

    let makefile = "export A = a\nB = b\nOUT_DIR = c\nunexport USER\nx: ; touch 1$$A 2$$B 3$$OUT_DIR 4$$USER 5$$D";
    check(makefile, "make D=d", "1a 2 3c 4 5d");
}

#[test]
fn variables_of_targets_are_inherited() {
    check("A = a\nx: A += b\nx: y\ny: ; touch $A", "make x", "a b");
    check("%.o: A = a\nx.o y.c: ; touch $@$A", "make x.o y.c", "x.oa y.c");
}

#[test]
fn conditionals() {
    names("A = 1\nifeq ($A,2)\nB = a\nelse ifdef A\nB = b\nelse\nB = c\nendif", "$B", "b");
    names("ifneq \"$(wildcard *.csv)\" ''\nB = a\nendif", "x$B", "xa");
    names("ifeq ($(shell uname),Darwin)\nB = a\nelse\nB = b\nendif", "$B", "b");
    names("ifeq ($(shell uname -m),arm64)\nB = a\nelse\nB = b\nendif", "$B", "a b");
}

#[test]
fn functions() {
    names("", "$(patsubst docs/%.md,out/%,$(wildcard docs/*.md))", "out/api out/guide");
    names(
        "F = $(2)$(1)",
        "$(foreach n,1 2,$(call F,$n,x)) $(if $(U),a,b) $(or $(U),c)",
        "x1 x2 b c",
    );
    names("", "$(notdir $(basename a/b.c)) $(word 2,$(sort z y)) $(filter-out %.c,e.c f)", "b z f");
    names("A := $(shell find docs -name '*.md')", "$(A:.md=.x)", "docs/api.x docs/guide.x");
    names("", "'out/$(shell date +%s).log'", "out/<*.log>");
    names("$(file >a,text)", "$(file <a)", "a text");
    names("$(error no)", "a", "");
}

#[test]
fn each_output_of_a_shell_gets_a_run() {
    names("A := $(shell grep -q x a.txt && echo b || echo c)", "a$A.x", "ab.x ac.x");
    names("", "out/a$(shell git rev-parse --short HEAD).x", "out/<a*.x> out/a.x");
}

#[test]
fn eval_defines_rules() {
    let makefile = "define R\n$1: ; touch $$@.x\nendef\n$(foreach n,a b,$(eval $(call R,$n)))";
    check(makefile, "make b", "b.x");
    check("x:\n\t$(eval A := a)\n\ttouch $A", "make", "a");
    check("x: y ; touch $A\ny: ; $(eval A := a)", "make", "?value");
}

#[test]
fn rules_and_automatic_variables() {
    check(
        "out/x: a.txt b.txt | src\n\ttouch $@ $(@F) $<.1 $(^:=.2) $|/y",
        "make",
        "out/x x a.txt.1 a.txt.2 b.txt.2 src/y",
    );
    check("a.x b.x: %.x: %.txt ; cp $< $*.y", "make b.x", "b.y");
    check("%.x: %.md ; cp $< $@", "make docs/api.x", "docs/api.x");
    check(".SUFFIXES: .txt .x\n.txt.x: ; cp $< $@", "make a.x", "a.x");
    check("x:: ; touch a\nx:: ; touch b", "make", "a b");
    check(".DEFAULT: ; touch $@.x", "make a", "a.x");
    check("VPATH = docs\nx: api.md ; touch $<.x", "make", "docs/api.md.x");
}

#[test]
fn a_target_that_is_up_to_date_is_left() {
    check("a.txt: b.txt ; touch x", "make", "");
    check("a.txt: b.txt ; touch x", "touch b.txt; make", "b.txt x");
    check("a.txt: b.txt ; touch x", "make -B", "x");
    check("a.txt: Makefile ; touch x", "make", "x");
    check("docs: ; touch x\nsrc: ; touch y\n.PHONY: src", "make docs src", "y");
}

#[test]
fn what_make_does_itself() {
    check("%.y: %.x ; echo > made\n%.x: %.txt ; echo > other", "make a.y", "made other a.x");
    check(".DELETE_ON_ERROR:\nlink.lnk: Makefile ; echo > $@; false", "make", "a.txt link.lnk");
    check("x: y ; rm a.txt\ny: ; rm b.txt\n.PHONY: y", "make -t", "x");
    with("all: hello", "make").setup("echo true > hello.sh").check("hello");
    with("x:", "make -n").setup("sleep 0.01; cp Makefile Makefile.sh").check("Makefile");
}

#[test]
fn a_dry_run_still_runs_some() {
    let makefile =
        "A := $(shell touch a)\nx:\n\ttouch b\n\t+touch c\n\t$(MAKE) y; touch d\ny: ; touch e";
    check(makefile, "make -n", "a c d");
    check(makefile, "MAKEFLAGS=n make", "a c d");
}

#[test]
fn includes_are_remade() {
    with("include a.mk\n-include b.mk\nx: ; touch $A", "make").setup("echo A=a > a.mk").check("a");
    check("x: ; touch y$A\ninclude a.mk\na.mk: ; touch $@ z", "make -n", "a.mk z");
    check("include absent.mk", "make", "?program");
    check("include Makefile", "make", "?limit");
}

#[test]
fn an_inner_make_gets_the_options_and_overrides() {
    let inner = "printf 'A = no\\nx: ; touch \"$A\"' > docs/Makefile";
    with("x: ; $(MAKE) -C docs", "make 'A=a b'").setup(inner).check("docs/'a b'");
    check("x: ; $(MAKE)", "make", "?limit");
}

#[test]
fn jobs_side_by_side_see_each_other() {
    let makefile =
        "x: y z\ny: ; sleep 0.1; for f in out/*.a; do touch $$f.b; done\nz: ; touch out/z.a";
    check(makefile, "make -j 2", "out/z.a out/z.a.b out/'*.a.b'");
}

#[test]
fn versions_differ() {
    let on_mac = |makefile| with(makefile, "make").userland(Userland::Bsd);
    on_mac(".ONESHELL:\nx:\n\tcd docs\n\ttouch a").check("a docs/a");
    on_mac("A != echo a\nx: ; touch x$A").check("x xa");
    on_mac("x: out/a.x\n%.x: ; touch first\nout/%.x: ; touch shortest").check("first shortest");
    names("", "x$(ARFLAGS)", "xrv x-rv");
    check("export A = a\nB := $(shell touch x$$A)", "make", "x xa");
}

#[test]
fn some_functions_keep_blanks() {
    names("", "'$(patsubst a,b,a  c)' '$(wordlist 2,3,j k  l m)'", "'b  c' 'k  l'");
}

#[test]
fn a_goal_is_looked_for_along_vpath() {
    check("VPATH = src\nsrc/app.js: y ; touch x\ny:", "make app.js", "?code");
}

#[test]
fn a_plain_command_gets_no_shell() {
    let own = r"printf '#!/bin/sh\ntouch x' > out/echo; chmod +x out/echo";
    with("x: ; echo", "PATH=$PWD/out:$PATH make").setup(own).check("x");
    check(
        "x: ; touch $(shell pwd)/../a $(PWD)/b",
        "cd liblink && make -f ../../Makefile",
        "src/a src/lib/b",
    );
}

#[test]
fn a_makefile_that_the_command_writes() {
    crate::testing::check("echo 'x: ; touch a' > Makefile; make", "Makefile a");
}

#[test]
fn one_shell_keeps_the_inner_lines_of_other_languages() {
    let node = ".ONESHELL:\nSHELL = node\n.SHELLFLAGS = -e";
    let recipe = "@let n = 5;\n\t--n;\n\tfs.writeFileSync('f' + n, '')";
    check(&format!("{node}\nx:\n\t{recipe}"), "make", "f4");
    check(".ONESHELL:\nSHELL = python3\nx:\n\tif 1:\n\t  open('a', 'w')", "make", "a");
}

#[test]
fn the_parts_of_automatic_variables_are_recursive() {
    names("A := $(origin <F)", "$(flavor @D) $(flavor @) $A", "recursive simple automatic");
    names("", "$(call @F)", "all");
}
