use super::formats;
use crate::Userland;
use crate::testing::{case, check};

const IN_OUT: &str = "out/docs out/docs/api.md out/docs/guide.md";

#[test]
fn tar_writes_its_archive() {
    check("tar czf src.tgz src", "src.tgz");
    check("tar -C docs -cf link.lnk .", "a.txt");
    check("tar cfC x.tar src lib --remove-files", "x.tar src/lib/");
    check("tar cf - src | tar tf -", "");
    check("tar cf x.tar --checkpoint-action=exec=true src", "x.tar ?program");
    check("TAR_OPTIONS=--remove-files tar cf x.tar src", "?program");
}

#[test]
fn tar_unpacks_the_members_that_it_can_read() {
    for format in ["gnu", "pax", "ustar"] {
        let setup = format!("tar --format={format} -czf d.tgz docs");
        case("tar xzf d.tgz -C out").setup(&setup).check(IN_OUT);
    }
    let made = |command| case(command).setup("tar czf d.tgz docs");
    made("tar xf d.tgz --strip-components=1 docs/api.md").check("api.md");
    made("gzip -dc d.tgz | tar x -C out").check(IN_OUT);
    made("tar xPf d.tgz").check("?program");
    let long = "n".repeat(120);
    for format in ["gnu", "pax"] {
        let setup = format!("touch {long}; tar --format={format} -cf l.tar {long}");
        case("tar xf l.tar -C out").setup(&setup).check(&format!("out/{long}"));
    }
}

#[test]
fn unpacking_meets_and_makes_symlinks() {
    let setup = "mkdir -p x/liblink; touch x/liblink/n; tar cf f.tar -C x liblink/n";
    case("tar xf f.tar").setup(setup).check("src/lib/n");
    let setup = "ln -s ../b.txt l; tar cf l.tar l";
    case("tar xf l.tar -C out; echo > out/l").setup(setup).check("out/l b.txt");
}

#[test]
fn tar_unpacks_what_the_command_packed() {
    check("tar cf - docs | tar xf - -C out", IN_OUT);
    check("tar czf d.tgz docs && tar xf d.tgz -C out", &format!("d.tgz {IN_OUT}"));
}

#[test]
fn an_archive_that_cannot_be_listed_covers_its_directory() {
    let made = |command| case(command).setup("tar cf - docs | head -c 1000 > cut.tar");
    made("tar xf cut.tar -C out").check("out/");
    made("tar xf cut.tar").check("?value");
    check("tar xf missing.tar", "?code");
}

#[test]
fn zip_and_unzip() {
    check("zip -qr9 d docs -x '*.o'", "d.zip");
    check("zip -qrm d.jar docs", "d.jar docs/");
    check("zip -lf log d.zip a.txt", "log.zip ?program");
    let made = |command| case(command).setup("zip -qr d.zip docs");
    made("unzip -qo d -d out").check(IN_OUT);
    made("unzip -jd new d.zip").check("new new/api.md new/guide.md");
    made("unzip -l d.zip").check("");
}

#[test]
fn compressors_add_and_drop_suffixes() {
    check("gzip -9 a.txt missing", "a.txt a.txt.gz");
    check("gzip -krS .x logs", "logs/app.log.x logs/old.log.x");
    check("gzip -c a.txt | gunzip -t", "");
    case("gunzip c.txt t.tgz")
        .setup("gzip c.txt; gzip < a.txt > t.tgz")
        .check("c.txt c.txt.gz t.tgz t.tar");
    case("gunzip c.txt.bz2").setup("bzip2 c.txt").userland(Userland::Bsd).check("c.txt c.txt.bz2");
    check("XZ_OPT=-9 xz c.txt", "c.txt c.txt.xz");
    check("bzip2 -k c.txt; bunzip2 b.txt", "c.txt.bz2 b.txt b.txt.out");
    check("zstd -q -19 c.txt; zstd --rm b.txt -o z", "c.txt.zst b.txt z");
    check("lz4 c.txt packed; lz4 -m b.txt", "packed b.txt.lz4");
}

#[test]
fn other_archivers_make_and_list() {
    check("ar rcs x.a a.txt; ar t x.a", "x.a");
    check("ar x x.a", "?program");
    case("ls | cpio -o -O x.cpio; 7z l x.7z").analysis_only().check("x.cpio");
    check("cpio -id < a.txt", "?value");
}

#[test]
fn damaged_archives_are_refused() {
    assert_eq!(formats::tar_members(&[b'7'; 1024]), None);
    assert_eq!(formats::zip_members(b"PK\x05\x06\xff\xff"), None);
    assert_eq!(formats::gunzip(b"\x1f\x8b\x08\0\0\0\0\0\0\0\x4b", &mut Vec::new()), None);
}

#[test]
fn bsdtar_has_ways_of_its_own() {
    let made = |command| case(command).setup("tar cf d.tar docs");
    made("bsdtar xf d.tar docs/api.md -C out").check("docs/api.md");
    made("bsdtar -xf d.tar -I gzip").check("?program");
    made("bsdtar -xf d.tar -W directory=out").check("docs docs/api.md docs/guide.md ?program");

    let absolute = "tar cPf d.tar --transform s,^,/, docs/api.md";
    case("bsdtar xf d.tar -C out --strip-components 1")
        .setup(absolute)
        .check("out/docs out/docs/api.md");

    let below =
        |parent| format!("mkdir -p x/{parent}; touch x/{parent}/n; tar cf f.tar -C x {parent}/n");
    case("bsdtar xUf f.tar").setup(&below("liblink")).check("liblink liblink/n src/lib src/lib/n");
    case("bsdtar xf f.tar").setup(&below("c.txt")).check("c.txt c.txt/n");
}
