//! The limits in `docs/language.md`, and the exit statuses.
//!
//! A study at a limit must give the right count; one past it gets one error, which is snapshotted.

use crate::folder::Folder;

const DATA: &str = r#"
min_cell = 1
[people]
file = "people.csv"
id = "id"
numbers = ["x"]
[[events]]
file = "events.csv"
person = "id"
date = "date"
system = "lab"
code = "code"
"#;

/// Of two people, only the first has `x = 1` and an event.
fn site() -> Folder {
    let events = "id,date,code\n1,2010-01-01,c0\n";
    Folder::with(&[("data.toml", DATA), ("people.csv", "id,x\n1,1\n2,0\n"), ("events.csv", events)])
}

/// `study` declares a rule `it` that holds for the first person alone.
#[track_caller]
fn passes(folder: &Folder, study: &str) {
    let results = folder.results(&format!("{study}\ncohort kept {{ require \"It\": it }}"));
    assert_eq!(results["kept"]["values"]["n"], 1);
    folder.studyc(&["plan", "s.study"]).exits(0);
}

#[track_caller]
fn refusal(folder: &Folder, study: &str) -> String {
    let said =
        folder.run(&format!("{study}\ncohort kept {{ require \"It\": it }}")).exits(1).stderr;
    assert_eq!(said.matches("error: ").count(), 1, "{said}");
    said
}

/// Checks the limit, one more, and far more. Gives the message for one more.
#[track_caller]
fn holds(limit: usize, far: usize, study: impl Fn(usize) -> String) -> String {
    let folder = site();
    passes(&folder, &study(limit));
    let just_past = refusal(&folder, &study(limit + 1));
    let far_past = refusal(&folder, &study(far));
    assert_eq!(just_past.lines().next(), far_past.lines().next());
    just_past
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("define it = {}{core}{}", open.repeat(depth), close.repeat(depth))
}

/// `d1` is `first`, and each further declaration is `step` with `@` for the one before.
fn chain(keyword: &str, first: &str, step: &str, length: usize) -> Vec<String> {
    let next = |n: usize| format!("{keyword} d{n} {}\n", step.replace('@', &format!("d{}", n - 1)));
    std::iter::once(format!("{keyword} d1 {first}\n")).chain((2..=length).map(next)).collect()
}

fn joined(count: usize, separator: &str, term: impl Fn(usize) -> String) -> String {
    (0..count).map(term).collect::<Vec<_>>().join(separator)
}

#[test]
fn nesting_stops_at_64() {
    let messages = [
        holds(64, 20_000, |n| nested("(", "x = 1", ")", n)),
        holds(64, 20_000, |n| nested("abs(", "x", ")", n) + " = 1"),
        holds(64, 20_000, |n| nested("not ", "x = 1", "", n)),
        holds(64, 20_000, |n| nested("not (", "x = 1", ")", n)),
        holds(64, 5_000, |n| nested("if true then ", "x = 1", " else false", n)),
        holds(64, 20_000, |n| nested("lab where (", "x = 1", ")", n)),
        holds(64, 5_000, |n| nested("", "lab", " after 2000-01-01", n)),
    ];
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn where_nests_64_deep_through_definitions() {
    insta::assert_snapshot!(holds(64, 200, |n| {
        let steps = chain("define", "(e) = e where x = 1", "(e) = e where @(e)", n);
        format!("{}define it = d{n}(lab)", steps.concat())
    }));
}

#[test]
fn a_chain_of_definitions_stops_at_256_in_either_order() {
    let study = |n: usize| {
        let mut lines = chain("define", "= x = 1", "= @ and x < 2", n - 1);
        lines.push(format!("define it = d{}\n", n - 1));
        lines
    };
    let forwards = holds(256, 3_000, |n| study(n).concat());
    let backwards = holds(256, 3_000, |n| study(n).into_iter().rev().collect());
    insta::assert_snapshot!(forwards + &backwards);
}

#[test]
fn a_chain_of_cohorts_stops_at_256() {
    insta::assert_snapshot!(holds(256, 1_000, |n| {
        let cohorts = chain("cohort", "{ }", "from @ { }", n).concat();
        format!("{cohorts}cohort last from d{n} {{ }}\ndefine it = x = 1")
    }));
}

#[test]
fn a_chain_of_files_stops_at_256() {
    let folder = site();
    folder.write("1.study", "define it = x = 1");
    for n in 2..=257 {
        folder.write(&format!("{n}.study"), format!("use \"{}.study\"", n - 1));
    }
    passes(&folder, "use \"256.study\"");
    insta::assert_snapshot!(refusal(&folder, "use \"257.study\""));
}

#[test]
fn cycles_are_refused_but_a_file_may_be_used_twice() {
    let folder = site();
    folder.write("a.study", "use \"b.study\"");
    folder.write("b.study", "use \"./a.study\"");
    folder.write("left.study", "use \"shared.study\"");
    folder.write("shared.study", "define it = x = 1");
    passes(&folder, "use \"left.study\" use \"./shared.study\"");
    let cycles = [
        "use \"a.study\"",
        "use \"s.study\"",
        "define it = it",
        "define it = a  define a = b  define b = not it",
        "define it = f(1)  define f(n) = f(n + 1)",
        "define it = true  cohort a from b { }  cohort b from a { }",
    ];
    insta::assert_snapshot!(cycles.map(|study| refusal(&folder, study)).concat());
}

#[test]
fn a_long_chain_of_or_or_else_if_is_not_nesting() {
    let folder = site();
    let tests = joined(5_000, " or ", |n| format!("x = {}", n + 1));
    passes(&folder, &format!("define it = {tests}"));
    let branches = joined(1_000, " else ", |n| format!("if x = {} then true", n + 1));
    passes(&folder, &format!("define it = {branches} else false"));
}

#[test]
fn a_code_list_joins_up_to_10_000_lists() {
    let study = |n| format!("codes it = {}", joined(n, " or\n", |n| format!("lab[c{n}]")));
    let folder = site();
    passes(&folder, &study(10_000));
    insta::assert_snapshot!(refusal(&folder, &study(10_001)));
}

#[test]
fn up_to_4096_operations_feed_one_another() {
    // The comparison is the last of them.
    insta::assert_snapshot!(holds(4096, 10_000, |n| nested("", "x", "\n* x", n - 1) + " = 1"));
}

#[test]
fn doubling_definitions_are_shared_or_refused() {
    let folder = site();
    let doubled = |keyword, first, step| chain(keyword, first, step, 100).concat();
    passes(&folder, &(doubled("define", "= x", "= @ + @") + "define it = d100 > 0"));
    passes(&folder, &(doubled("define", "= lab", "= @ on @") + "define it = d100"));
    passes(&folder, &(doubled("codes", "= lab[c0]", "= @ or @") + "define it = d100"));
    let wide = joined(10_000, ",\n", |_| "d16".to_owned());
    let refused = [
        doubled("define", "(n) = n", "(n) = @(n) + @(n + 1)") + "define it = d100(x) > 0",
        doubled("define", "= x, x", "= @, @") + "define it = 1 in [d100]",
        chain("define", "= x, x", "= @, @", 16).concat() + &format!("define it = 1 in [{wide}]"),
        doubled("codes", "= lab[c0]", "= @ except @") + "define it = d100",
    ];
    insta::assert_snapshot!(refused.map(|study| refusal(&folder, &study)).concat());
}

#[test]
fn a_length_of_time_stops_at_1000_years() {
    let study = |n| format!("define it = lab within {n} years before 2020-01-01");
    insta::assert_snapshot!(holds(1000, 4_000_000_000, study));
}

#[test]
fn a_study_file_stops_at_4_mib() {
    let folder = site();
    let of_size = |size: usize| {
        let start = "define it = x = 1 #";
        folder.write("big.study", start.to_owned() + &"-".repeat(size - start.len()));
        "use \"big.study\""
    };
    passes(&folder, of_size(4 << 20));
    insta::assert_snapshot!(refusal(&folder, of_size((4 << 20) + 1)));
}

fn studies() -> Folder {
    let folder = site();
    let study =
        "study \"S\"\nparam least = 1\ncohort c { require \"X\": x >= least }\nexpect c.n = 1";
    folder.write("sound.study", study);
    folder.write("other/sound.study", study);
    folder.write("broken_claim.study", study.replace("c.n = 1", "c.n = 2"));
    folder.write("faulty.study", study.replace("x >=", "y >="));
    folder.write("bad_rows.toml", DATA.replace("people.csv", "bad_rows.csv"));
    folder.write("bad_rows.csv", "id,x\n1,one\n");
    folder
}

#[test]
fn exit_statuses_say_who_is_at_fault() {
    // The statuses of `run`, and of `check` and `plan`, which read no rows.
    let cases = [
        ("sound.study", 0, 0),
        ("faulty.study", 1, 1),
        ("absent.study", 1, 1),
        ("sound.study --data absent.toml", 1, 1),
        ("sound.study --data bad_rows.toml", 1, 0),
        ("", 2, 2),
        ("sound.study --fast", 2, 2),
        ("sound.study --set least", 2, 2),
        ("sound.study --set lest=1", 2, 2),
        ("sound.study --set least=2010-01-01", 2, 2),
        ("sound.study --set least=(", 2, 2),
        ("sound.study --set least=0", 3, 0),
        ("broken_claim.study", 3, 0),
    ];
    for (arguments, of_run, of_others) in cases {
        for (command, status) in [("run", of_run), ("check", of_others), ("plan", of_others)] {
            let folder = studies();
            let line = format!("{command} {arguments}");
            let ran = folder.studyc(&line.split_whitespace().collect::<Vec<_>>());
            assert_eq!(ran.status, status, "studyc {line}\n{}", ran.stderr);
            assert_eq!(ran.stderr.contains("error"), status != 0, "studyc {line}\n{}", ran.stderr);
            let writes = command == "run" && [0, 3].contains(&status);
            assert_eq!(folder.path("reports").exists(), writes, "studyc {line}");
        }
    }
}

#[test]
fn of_several_studies_all_run_and_the_gravest_status_stands() {
    let folder = studies();
    folder.write("no_param.study", "study \"S\"");
    folder.studyc(&["run", "faulty.study", "broken_claim.study", "sound.study"]).exits(1);
    assert!(folder.path("reports/sound/report.html").exists());
    folder.studyc(&["run", "broken_claim.study", "sound.study"]).exits(3);
    folder.studyc(&["run", "no_param.study", "faulty.study", "--set", "least=1"]).exits(2);
    folder.studyc(&["run", "sound.study", "other/sound.study"]).exits(2).says("same folder");
}
