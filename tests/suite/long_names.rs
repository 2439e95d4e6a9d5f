//! Figures of networks make room for names as long as those of clinical vocabularies.

use crate::folder::Folder;

const NAME: &str = "chronic obstructive pulmonary disease with acute lower respiratory infection";

#[test]
fn no_figure_of_a_network_cuts_a_name() {
    let folder = Folder::with(&[(
        "data.toml",
        "[people]\nfile = 'p.csv'\nid = 'id'\n[[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'date'\nsystem = 'dx'\ncode = 'code'",
    )]);
    let mut people = "id\n".to_owned();
    let mut events = "id,date,code\n".to_owned();
    for person in 0..300 {
        people += &format!("{person}\n");
        for step in 0..6 {
            events += &format!("{person},201{step}-01-01,{NAME} {}\n", 6 * (person % 3) + step);
        }
    }
    folder.write("p.csv", people);
    folder.write("e.csv", events);
    folder
        .run(
            "analysis a = network { cohort: everyone  items: codes_of(dx) }
             analysis b = comorbidity { cohort: everyone  items: codes_of(dx) }",
        )
        .exits(0);
    for figure in ["a-network", "a-matrix", "a-sankey", "b-map"] {
        let svg = folder.read(&format!("reports/s/figures/{figure}.svg"));
        assert!(svg.contains("INFECTION") && !svg.contains('…'), "{figure}");
    }
}
