//! How well predictions of one class among several agree with the truth.

/// One class against the rest.
#[derive(Debug, Clone, Copy, Default)]
pub struct ClassMargins {
    pub actual: f64,
    pub predicted: f64,
    pub correct: f64,
}

pub struct ConfusionMatrix {
    pub classes: Vec<ClassMargins>,
    pub examples: f64,
}

fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator == 0.0 { 0.0 } else { numerator / denominator }
}

impl ClassMargins {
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

impl ConfusionMatrix {
    /// Pairs of the truth and the prediction. An abstention predicts a class that is never true.
    pub fn new(classes: usize, pairs: impl Iterator<Item = (usize, Option<usize>)>) -> Self {
        let mut all = Self { classes: vec![ClassMargins::default(); classes + 1], examples: 0.0 };
        for (truth, predicted) in pairs {
            all.examples += 1.0;
            all.classes[truth].actual += 1.0;
            all.classes[truth].correct += f64::from(predicted == Some(truth));
            all.classes[predicted.unwrap_or(classes)].predicted += 1.0;
        }
        all
    }

    pub fn against_rest(&self, class: usize) -> ConfusionMatrix {
        let one = self.classes[class];
        let examples = self.examples;
        let actual = examples - one.actual;
        let correct = actual - one.predicted + one.correct;
        let rest = ClassMargins { actual, predicted: examples - one.predicted, correct };
        ConfusionMatrix { classes: vec![one, rest], examples }
    }

    fn sum(&self, of_class: impl Fn(ClassMargins) -> f64) -> f64 {
        self.classes.iter().copied().map(of_class).sum()
    }

    /// The mean of a measure over the classes, each weighing as much as it is true.
    pub fn weighted(&self, measure: fn(ClassMargins) -> f64) -> f64 {
        self.sum(|class| class.actual * measure(class)) / self.examples
    }

    pub fn accuracy(&self) -> f64 {
        self.sum(|class| class.correct) / self.examples
    }

    /// Matthews's correlation, in Gorodkin's form for several classes. With c correct of n, and p
    /// predicted and t true in each class: (c n − Σ p t) / √((n² − Σ p²)(n² − Σ t²)).
    pub fn mcc(&self) -> f64 {
        let n = self.examples;
        let covariance = self.sum(|class| class.correct * n - class.predicted * class.actual);
        let of_predicted = n * n - self.sum(|class| class.predicted * class.predicted);
        let of_actual = n * n - self.sum(|class| class.actual * class.actual);
        ratio(covariance, (of_predicted * of_actual).sqrt())
    }
}

/// The area under the ROC curve, from scores that each come with their positives and negatives.
/// It is the share of pairs of a positive and a negative that are in order, with ties as half.
pub fn area_of_counts(mut scored: Vec<(f64, [f64; 2])>) -> Option<f64> {
    scored.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    let mut wins = 0.0;
    let mut positives = 0.0;
    let mut negatives = 0.0;
    for tied in scored.chunk_by(|one, other| one.0 == other.0) {
        let [with, without] =
            [0, 1].map(|side| tied.iter().map(|(_, counts)| counts[side]).sum::<f64>());
        wins += with * (negatives + without / 2.0);
        positives += with;
        negatives += without;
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
        let all = ConfusionMatrix::new(3, TRUTH.into_iter().zip(PREDICTED.map(Some)));
        assert_close(all.weighted(ClassMargins::precision), 0.625, 1e-12);
        assert_close(all.weighted(ClassMargins::f1), 0.604762, 1e-6);
        assert_close(all.mcc(), 0.381000, 1e-5);
        assert_close(all.weighted(ClassMargins::recall), all.accuracy(), 1e-12);
        // By hand: (3 × 4 − 1 × 2) / √(4 × 5 × 5 × 6).
        assert_close(all.against_rest(0).mcc(), 10.0 / 600_f64.sqrt(), 1e-12);
    }

    #[test]
    fn an_abstention_is_an_error_but_costs_no_precision() {
        let all =
            ConfusionMatrix::new(2, [(0, Some(0)), (0, None), (1, Some(1)), (1, None)].into_iter());
        assert_eq!([all.accuracy(), all.weighted(ClassMargins::precision)], [0.5, 1.0]);
    }

    #[test]
    fn ties_count_as_half_in_the_area() {
        // By hand: of 3 × 3 pairs, 4 are in order and 3 are tied.
        let scored = vec![(0.9, [1.0, 0.0]), (0.1, [1.0, 1.0]), (0.5, [1.0, 2.0])];
        assert_close(area_of_counts(scored).unwrap(), 5.5 / 9.0, 1e-12);
    }
}
