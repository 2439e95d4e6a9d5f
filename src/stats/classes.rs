//! How well predictions of one class among several agree with the truth.

/// One class against the rest.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub actual: f64,
    pub predicted: f64,
    pub correct: f64,
}

pub struct Confusion {
    pub classes: Vec<Tally>,
    pub examples: f64,
}

fn ratio(above: f64, below: f64) -> f64 {
    if below == 0.0 { 0.0 } else { above / below }
}

impl Tally {
    pub fn precision(self) -> f64 {
        ratio(self.correct, self.predicted)
    }

    pub fn recall(self) -> f64 {
        ratio(self.correct, self.actual)
    }

    pub fn f1(self) -> f64 {
        ratio(2.0 * self.correct, self.actual + self.predicted)
    }
}

impl Confusion {
    /// Pairs of the truth and the prediction. An abstention predicts a class that is never true.
    pub fn new(classes: usize, pairs: impl Iterator<Item = (usize, Option<usize>)>) -> Confusion {
        let mut all = Confusion { classes: vec![Tally::default(); classes + 1], examples: 0.0 };
        for (truth, predicted) in pairs {
            all.examples += 1.0;
            all.classes[truth].actual += 1.0;
            all.classes[truth].correct += f64::from(predicted == Some(truth));
            all.classes[predicted.unwrap_or(classes)].predicted += 1.0;
        }
        all
    }

    pub fn against_rest(&self, class: usize) -> Confusion {
        let (own, examples) = (self.classes[class], self.examples);
        let rest = Tally {
            actual: examples - own.actual,
            predicted: examples - own.predicted,
            correct: examples - own.actual - own.predicted + own.correct,
        };
        Confusion { classes: vec![own, rest], examples }
    }

    fn sum(&self, of_class: impl Fn(Tally) -> f64) -> f64 {
        self.classes.iter().copied().map(of_class).sum()
    }

    /// The mean of a measure over the classes, each weighing as much as it is true.
    pub fn weighted(&self, measure: fn(Tally) -> f64) -> f64 {
        self.sum(|own| own.actual * measure(own)) / self.examples
    }

    pub fn accuracy(&self) -> f64 {
        self.sum(|own| own.correct) / self.examples
    }

    /// Matthews's correlation, in Gorodkin's form for several classes.
    pub fn correlation(&self) -> f64 {
        let spread = |total: fn(Tally) -> f64| {
            self.examples * self.examples - self.sum(|own| total(own) * total(own))
        };
        ratio(
            self.sum(|own| own.correct * self.examples - own.predicted * own.actual),
            (spread(|own| own.predicted) * spread(|own| own.actual)).sqrt(),
        )
    }
}

/// The area under the ROC curve, from scores that each come with their positives and negatives.
pub fn area_of_counts(mut scored: Vec<(f64, [f64; 2])>) -> Option<f64> {
    scored.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    let (mut wins, mut positives, mut negatives) = (0.0, 0.0, 0.0);
    for tied in scored.chunk_by(|one, other| one.0 == other.0) {
        let [with, without] =
            [0, 1].map(|side| tied.iter().map(|(_, counts)| counts[side]).sum::<f64>());
        wins += with * (negatives + without / 2.0);
        (positives, negatives) = (positives + with, negatives + without);
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;

    const TRUTH: [usize; 10] = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2];
    const PREDICTED: [usize; 10] = [0, 0, 0, 1, 2, 1, 1, 0, 2, 1];

    #[test]
    fn weighted_measures_match_scikit_learn() {
        let all = Confusion::new(3, TRUTH.into_iter().zip(PREDICTED.map(Some)));
        assert_close(all.weighted(Tally::precision), 0.625, 1e-12);
        assert_close(all.weighted(Tally::f1), 0.604762, 1e-6);
        assert_close(all.correlation(), 0.381000, 1e-5);
        assert_close(all.weighted(Tally::recall), all.accuracy(), 1e-12);
        // By hand: (3 × 4 − 1 × 2) / √(4 × 5 × 5 × 6).
        assert_close(all.against_rest(0).correlation(), 10.0 / 600_f64.sqrt(), 1e-12);
    }

    #[test]
    fn an_abstention_is_an_error_but_costs_no_precision() {
        let all = Confusion::new(2, [(0, Some(0)), (0, None), (1, Some(1)), (1, None)].into_iter());
        assert_eq!([all.accuracy(), all.weighted(Tally::precision)], [0.5, 1.0]);
    }

    #[test]
    fn ties_count_as_half_in_the_area() {
        // By hand: of 3 × 3 pairs, 4 are in order and 3 are tied.
        let scored = vec![(0.9, [1.0, 0.0]), (0.1, [1.0, 1.0]), (0.5, [1.0, 2.0])];
        assert_close(area_of_counts(scored).unwrap(), 5.5 / 9.0, 1e-12);
    }
}
