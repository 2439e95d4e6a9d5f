//! Made-up people, drawn from a stated model and handed to the loader as ordinary files.
//!
//! Each person has a random stream of their own, so the first thousand are the same whatever the
//! size of the population, and files of any length are made without holding them in memory.

mod births;
mod causes;
pub mod dummy;
mod files;
mod life;
mod model;
mod parse;

pub use model::{MOST_PEOPLE, Population};

/// The first line of every mapping that the simulator writes.
pub const MARK: &str = "# Written by `studyc simulate`. These people are made up.";

/// With a last `|`, a column that the model leaves empty raises no warning.
fn column(name: &str, is_filled: bool) -> String {
    format!("{name}{}", if is_filled { "" } else { "|" })
}

impl Population {
    /// The `data.toml` for [`Population::files`].
    pub fn mapping(&self) -> String {
        let death = column("death", self.death.is_some());
        let mut text = format!(
            "{MARK}\nsimulated = true\ndata_end = {}\n\n[people]\nfile = \"people.csv\"\nid = \"id\"\nsex = \"sex\"\n\
             birth = \"birth\"\ndeath = \"{death}\"\nobserved = [\"entry\", \"exit\"]\n",
            self.end
        );
        if !self.groups.is_empty() {
            let names =
                Vec::from_iter(self.groups.iter().map(|group| format!("\"{}\"", group.name)));
            text += &format!("categories = [{}]\n", names.join(", "));
        }
        if !self.reviews.is_empty() {
            let names = Vec::from_iter(self.reviews.iter().map(|review| &review.name));
            text += &format!("numbers = {names:?}\n");
        }
        if self.birth_rate > 0.0 {
            text += "links = { mother = \"mother\" }\n";
        }
        if !self.systems.is_empty() {
            let names: Vec<String> =
                self.systems.iter().map(|name| format!("{name} = \"{name}\"")).collect();
            let end = column("end", self.has_ends());
            let value = column("value", self.has_values());
            text += &format!(
                "\n[[events]]\nfile = \"events.csv\"\nperson = \"id\"\ndate = \"date\"\nend = \"{end}\"\n\
                 system = {{ column = \"system\", values = {{ {} }} }}\ncode = \"code\"\nvalue = \"{value}\"\n",
                names.join(", ")
            );
        }
        if !self.notes.is_empty() {
            text += "\n[notes]\nfile = \"notes.csv\"\nperson = \"id\"\ndate = \"date\"\ntext = \"text\"\n";
        }
        for system in self.labels.keys() {
            text += &format!(
                "\n[systems.{system}]\nlabels = {{ file = \"labels_{system}.csv\", code = \"code\", label = \"label\" }}\n"
            );
        }
        text
    }

    /// Whether any record lasts beyond its first day.
    fn has_ends(&self) -> bool {
        let of_conditions = self.conditions.iter().map(|condition| &condition.coding);
        let mut codings =
            of_conditions.chain(self.background.iter().map(|records| &records.coding));
        codings.any(|coding| coding.days > Some(1))
    }

    fn has_values(&self) -> bool {
        self.background.iter().any(|records| records.value.is_some())
    }
}
