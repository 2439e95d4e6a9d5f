//! The standard populations that are built in.

use crate::plan::{StandardStratum, StandardTable};

/// Eurostat, 2013.
const EUROPEAN: [u32; 19] = [
    5000, 5500, 5500, 5500, 6000, 6000, 6500, 7000, 7000, 7000, 7000, 6500, 6000, 5500, 5000, 4000,
    2500, 1500, 1000,
];
/// Ahmad et al. 2001, as SEER rescales it to a million.
const WHO: [u32; 21] = [
    88569, 86870, 85970, 84670, 82171, 79272, 76073, 71475, 65877, 60379, 53681, 45484, 37187,
    29590, 22092, 15195, 9097, 4398, 1500, 400, 50,
];
/// The standard million of the National Center for Health Statistics, which sets infants apart.
const US: [u32; 19] = [
    13818, 55317, 72533, 73032, 72169, 66478, 64529, 71044, 80762, 81851, 72118, 62716, 48454,
    38793, 34264, 31773, 26999, 17842, 15508,
];
const SEGI: [u32; 18] = [
    12000, 10000, 9000, 9000, 8000, 8000, 6000, 6000, 6000, 6000, 5000, 4000, 4000, 3000, 2000,
    1000, 500, 500,
];

/// The cohort's own distribution, in five-year bands up to 90+.
pub fn pooled() -> StandardTable {
    let title = "the distribution of the whole cohort".to_owned();
    StandardTable { title, age_cuts: five_year_cuts(90), ..StandardTable::default() }
}

pub fn built_in_standard(name: &str) -> Option<StandardTable> {
    let (title, age_cuts, weights): (_, _, &[u32]) = match name {
        "european_2013" => ("the 2013 European Standard Population", five_year_cuts(90), &EUROPEAN),
        "who_2000_2025" => ("the WHO 2000–2025 standard population", five_year_cuts(100), &WHO),
        "us_2000" => {
            ("the 2000 US standard population", [vec![1], five_year_cuts(85)].concat(), &US)
        }
        "segi_1960" => ("Segi’s world standard population of 1960", five_year_cuts(85), &SEGI),
        "pooled" => return Some(pooled()),
        _ => return None,
    };
    let values = weights.iter().enumerate().map(|(age_band, weight)| {
        (StandardStratum { age_band, ..StandardStratum::default() }, f64::from(*weight))
    });
    let values = Some(values.collect());
    Some(StandardTable { title: title.to_owned(), age_cuts, values, ..StandardTable::default() })
}

fn five_year_cuts(last: i32) -> Vec<i32> {
    (5..=last).step_by(5).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_standard_has_its_published_total_and_a_weight_for_each_band() {
        for (name, total, last) in [
            ("european_2013", 1e5, "90+"),
            ("who_2000_2025", 1e6, "100+"),
            ("us_2000", 1e6, "85+"),
            ("segi_1960", 1e5, "85+"),
        ] {
            let standard = built_in_standard(name).unwrap();
            let weights = standard.values.as_ref().unwrap();
            assert_eq!(weights.values().sum::<f64>(), total);
            assert_eq!(standard.age_band(weights.len() - 1), last);
        }
    }
}
