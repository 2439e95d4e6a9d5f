//! Where a row stands in a table.

const LINE_BITS: u32 = 40;

/// A file's position in the table and a line in it, in eight bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::data) struct RowPlace(u64);

impl RowPlace {
    pub(super) fn new(file: usize, line: u64) -> RowPlace {
        RowPlace((file as u64) << LINE_BITS | line.min((1 << LINE_BITS) - 1))
    }

    pub fn file(self) -> usize {
        (self.0 >> LINE_BITS) as usize
    }

    pub fn line(self) -> u64 {
        self.0 & ((1 << LINE_BITS) - 1)
    }
}

/// The place of each of some rows. Most stand on the line after the row before, and take no memory.
#[derive(Default)]
pub(in crate::data) struct RowPlaces {
    /// The other rows.
    starts: Vec<(u32, RowPlace)>,
    count: u32,
}

impl RowPlaces {
    pub fn count(&self) -> usize {
        self.count as usize
    }

    pub fn extend(&mut self, rows: &[u32], place: impl Fn(u32) -> RowPlace) {
        let mut next = None;
        for (row, at) in rows.iter().zip(self.count..) {
            let place = place(*row);
            if next.replace(place.0 + 1) != Some(place.0) {
                self.starts.push((at, place));
            }
        }
        self.count += rows.len() as u32;
    }

    pub fn append(&mut self, other: RowPlaces) {
        self.starts.extend(other.starts.into_iter().map(|(row, place)| (self.count + row, place)));
        self.count += other.count;
    }

    pub fn get(&self, row: u32) -> RowPlace {
        let (first, place) =
            self.starts[self.starts.partition_point(|(first, _)| *first <= row) - 1];
        RowPlace(place.0 + u64::from(row - first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_come_back_across_gaps_shared_lines_and_files() {
        let lines = [2, 3, 4, 7, 7, 8];
        let [mut all, mut other] = [0, 1].map(|file| {
            let mut places = RowPlaces::default();
            places.extend(&[0, 1, 2, 3, 4, 5], |row| RowPlace::new(file, lines[row as usize]));
            places
        });
        other.extend(&[0], |_| RowPlace::new(2, 9));
        all.append(other);
        let found = (0..all.count() as u32).map(|row| (all.get(row).file(), all.get(row).line()));
        let expected = [0, 1].into_iter().flat_map(|file| lines.map(|line| (file, line)));
        assert!(found.eq(expected.chain([(2, 9)])));
    }
}
