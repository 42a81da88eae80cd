//! Placeholders of files and folders that are only in the cloud. Reading one would download it.

use std::path::Path;

use rustix::fs::Stat;

use crate::model::Stamp;

/// A bit of a stamp's mode that no system uses. So the stamp changes when the content arrives.
const PLACEHOLDER: u32 = 1 << 31;

const HAS_PLACEHOLDERS: bool = cfg!(any(test, target_os = "macos"));

#[cfg(all(target_os = "macos", not(test)))]
fn is_dataless(stat: &Stat) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    stat.st_flags & SF_DATALESS != 0
}

/// No program can set the real flag, so in unit tests the sticky bit stands in for it.
#[cfg(any(test, not(target_os = "macos")))]
fn is_dataless(stat: &Stat) -> bool {
    cfg!(test) && stat.st_mode & 0o1777 == 0o1700
}

pub(super) fn stamp_of(stat: &Stat) -> Stamp {
    let stamp = Stamp::of(stat);
    if is_dataless(stat) { Stamp { mode: stamp.mode | PLACEHOLDER, ..stamp } } else { stamp }
}

pub(super) fn is_placeholder(stamp: &Stamp) -> bool {
    stamp.mode & PLACEHOLDER != 0
}

pub(super) fn is_placeholder_at(path: &Path) -> bool {
    HAS_PLACEHOLDERS && rustix::fs::lstat(path).is_ok_and(|stat| is_dataless(&stat))
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::path::PathBuf;

    use crate::base::config::Config;
    use crate::base::patterns::Matcher;
    use crate::journal::Store;
    use crate::model::{Reach, Watch, Why};
    use crate::observe::{Blind, Budget, Imminent, Observer, Respelled, Skip};

    struct Project {
        root: PathBuf,
        store: Store,
        _scratch: tempfile::TempDir,
    }

    impl Project {
        /// `far` and `folder` are in the cloud.
        fn new() -> Self {
            let scratch = tempfile::tempdir().unwrap();
            let root = scratch.path().canonicalize().unwrap().join("project");
            fs::create_dir_all(root.join("folder")).unwrap();
            for name in ["near", "far", "folder/inner"] {
                fs::write(root.join(name), name).unwrap();
            }

            let store = Store::open(&root.with_file_name("store")).unwrap();
            let project = Self { root, store, _scratch: scratch };
            project.set_mode("far", 0o1700);
            project.set_mode("folder", 0o1700);
            project
        }

        fn set_mode(&self, name: &str, mode: u32) {
            fs::set_permissions(self.root.join(name), Permissions::from_mode(mode)).unwrap();
        }

        /// The files with a copy, those without, and the folders that were not entered.
        fn look(&self, reach: Reach, is_imminent: bool) -> [String; 3] {
            let observer = Observer {
                store: &self.store,
                config: &Config::default(),
                workspace: &self.root,
                excluded: Matcher::default(),
                rebuildable: Matcher::default(),
                progress: &|_, _, _| (),
                budget: Budget::endless(),
                imminent: is_imminent.then_some(Imminent { holder: "call", unlinked: &[] }),
            };
            let mut blind = Blind::new();
            let watches = [Watch::new(&self.root, Reach::Scan), Watch::new(&self.root, reach)];
            for found in observer
                .look(&watches, &mut blind, &mut Vec::new(), &mut Respelled::default(), &mut [])
                .unwrap()
                .0
            {
                self.store.set_known(&found.path, found.new.as_ref()).unwrap();
            }

            let mut lists = [const { Vec::new() }; 3];
            let name = |path: &std::path::Path| path.file_name().unwrap().display().to_string();
            let each = self.store.each_known_below(&self.root, |path, known| {
                lists[0].extend(known.state.hash().map(|_| name(path)));
                lists[1].extend((known.state.uncopied() == Some(Why::InCloud)).then(|| name(path)));
            });
            each.unwrap();
            let unentered = blind.iter().filter(|(_, skip)| **skip == Skip::InCloud);
            lists[2].extend(unentered.map(|(path, _)| name(path)));
            lists.map(|names| names.join(" "))
        }
    }

    #[test]
    fn only_a_call_that_is_about_to_run_has_what_it_names_downloaded() {
        let project = Project::new();
        assert_eq!(project.look(Reach::Scan, true), ["near", "far", "folder"]);
        assert_eq!(project.look(Reach::WholeTree, false), ["near", "far", "folder"]);
        assert_eq!(project.look(Reach::WholeTree, true)[..2], ["far inner near", ""]);
    }

    #[test]
    fn a_copy_is_made_after_a_download_and_outlasts_an_eviction() {
        let project = Project::new();
        project.look(Reach::Scan, true);

        for name in ["far", "folder"] {
            project.set_mode(name, 0o700);
        }
        assert_eq!(project.look(Reach::Scan, true), ["far inner near", "", ""]);

        for name in ["far", "folder"] {
            project.set_mode(name, 0o1700);
        }
        assert_eq!(project.look(Reach::Scan, true), ["far inner near", "", "folder"]);
    }
}
