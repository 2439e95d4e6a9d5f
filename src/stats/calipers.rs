//! Limits on how far the members of a set may differ, and the search for the nearest unit within them.

use std::collections::BTreeSet;

/// A variable in which two units may differ by at most `width`.
pub struct Caliper {
    /// One for each unit.
    pub values: Vec<f64>,
    pub width: f64,
}

impl Caliper {
    /// A little more than the width, so that 1.4 − 1.1 is within 0.3.
    pub fn limit(&self) -> f64 {
        self.width * (1.0 + 1e-9)
    }

    /// Units within the caliper are in one band, or in neighbouring ones.
    fn band(&self, unit: usize) -> i64 {
        (self.values[unit] / self.limit()).floor() as i64
    }
}

pub fn are_within(calipers: &[Caliper], one: usize, other: usize) -> bool {
    calipers.iter().all(|each| (each.values[one] - each.values[other]).abs() <= each.limit())
}

/// Some places in an order of units, kept apart by the bands of a caliper so that a search
/// passes over few that lie outside it.
pub struct BandedPlaces<'a> {
    caliper: &'a Caliper,
    order: &'a [usize],
    places: BTreeSet<(i64, usize)>,
}

impl<'a> BandedPlaces<'a> {
    pub fn new(caliper: &'a Caliper, order: &'a [usize], places: &[usize]) -> Self {
        let places = places.iter().map(|at| (caliper.band(order[*at]), *at)).collect();
        BandedPlaces { caliper, order, places }
    }

    /// Whether it was there.
    pub fn remove(&mut self, place: usize) -> bool {
        self.places.remove(&(self.caliper.band(self.order[place]), place))
    }

    /// The place that `fits` with the least distance from `start`, and that distance. It must grow
    /// to either side, and is `None` where the search should stop.
    pub fn nearest(
        &self,
        start: usize,
        distance: impl Fn(usize) -> Option<f64>,
        fits: impl Fn(usize) -> bool,
    ) -> Option<(usize, f64)> {
        let middle = self.caliper.band(self.order[start]);
        let mut best: Option<(usize, f64)> = None;
        for band in [middle, middle.saturating_sub(1), middle.saturating_add(1)] {
            let mut below = self.places.range((band, 0)..(band, start)).rev();
            let mut above = self.places.range((band, start)..(band, usize::MAX));
            for side in [&mut below as &mut dyn Iterator<Item = _>, &mut above] {
                let found = side
                    .map_while(|(_, place): &(i64, usize)| Some((*place, distance(*place)?)))
                    .take_while(|(_, far)| best.is_none_or(|(_, least)| *far < least))
                    .find(|(place, _)| fits(*place));
                best = found.or(best);
            }
        }
        best
    }
}
