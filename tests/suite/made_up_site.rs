//! Small sites, written as so many people of each kind.

use std::fmt::Write;

use crate::folder::Folder;

/// A number of people; their `arm,grade,dose`; and their events of the system `dx`, each as a code
/// and a day of January 2010, such as `"P1 Q2"`.
pub type Kind<'a> = (u64, &'a str, &'a str);

/// `settings` go at the top of `data.toml`.
pub fn site(settings: &str, kinds: &[Kind]) -> Folder {
    let (mut people, mut events) = ("id,arm,grade,dose\n".to_owned(), "id,code,day\n".to_owned());
    let each_person = kinds.iter().flat_map(|kind| (0..kind.0).map(move |_| kind));
    for (id, (_, columns, own)) in each_person.enumerate() {
        writeln!(people, "{id},{columns}").expect("it goes into memory");
        for (code, day) in own.split_whitespace().map(|event| event.split_at(1)) {
            writeln!(events, "{id},{code},{day}").expect("it goes into memory");
        }
    }
    let mapping = format!(
        "{settings}
         [people]\nfile = 'people.csv'\nid = 'id'\ncategories = ['arm', 'grade']\nnumbers = ['dose']
         [[events]]\nfile = 'events.csv'\nperson = 'id'\nsystem = 'dx'\ncode = 'code'
         date = {{ days = 'day', since = 2009-12-31 }}"
    );
    Folder::with(&[("data.toml", &mapping), ("people.csv", &people), ("events.csv", &events)])
}
