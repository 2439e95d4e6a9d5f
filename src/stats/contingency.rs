//! Tests of a table of counts, as R's `chisq.test` and `fisher.test` do them.

use super::tails::ln_chi_squared_tail;
use super::{Test, fisher};

/// χ², with Yates's correction for 2×2; Fisher's test where an expected count is under 5.
/// `None` if fewer than two rows or columns have anyone. The seed serves only where Fisher's
/// test is too large to enumerate.
pub fn compare(table: &[Vec<u64>], seed: u64) -> Option<Test> {
    let used: Vec<usize> = (0..table.first()?.len())
        .filter(|column| table.iter().any(|row| row[*column] > 0))
        .collect();
    let rows = table.iter().map(|row| used.iter().map(|column| row[*column]).collect::<Vec<u64>>());
    let table: Vec<Vec<u64>> = rows.filter(|row| row.iter().any(|count| *count > 0)).collect();
    if table.len() < 2 || used.len() < 2 {
        return None;
    }
    let row_sums: Vec<u64> = table.iter().map(|row| row.iter().sum()).collect();
    let column_sums: Vec<u64> =
        (0..used.len()).map(|column| table.iter().map(|row| row[column]).sum()).collect();
    let total = row_sums.iter().sum::<u64>() as f64;
    let expected = |row_sum: &u64, column_sum: &u64| *row_sum as f64 * *column_sum as f64 / total;
    if expected(row_sums.iter().min()?, column_sums.iter().min()?) < 5.0 {
        return Some(fisher::any_size(&table, row_sums, column_sums, seed));
    }
    let degrees = (table.len() - 1) * (used.len() - 1);
    let (name, correction) =
        if degrees == 1 { ("χ² with Yates’s correction", 0.5) } else { ("χ²", 0.0) };
    let mut statistic = 0.0;
    for (row, row_sum) in table.iter().zip(&row_sums) {
        for (count, column_sum) in row.iter().zip(&column_sums) {
            let expected = expected(row_sum, column_sum);
            let excess = ((*count as f64 - expected).abs() - correction).max(0.0);
            statistic += excess * excess / expected;
        }
    }
    Some(Test { name, statistic: Some(statistic), ln_p: ln_chi_squared_tail(statistic, degrees) })
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;

    #[test]
    fn matches_chisq_test_of_r_4_5() {
        let yates = compare(&[vec![12, 88], vec![30, 870]], 1);
        assert_eq!(yates.unwrap().name, "Fisher’s exact", "an expected count is 4.2");
        let plain = compare(&[vec![20, 25, 10, 0], vec![30, 15, 40, 0]], 1).unwrap();
        assert_close(plain.statistic.unwrap(), 16.8449197860963, 1e-12);
        assert_close(libm::exp(plain.ln_p), 0.000219873122684135, 1e-10);
    }

    #[test]
    fn yates_correction_matches_a_derivation_by_hand() {
        // Every expected count is 15, so χ² = 4 × 4.5² / 15.
        assert_close(
            compare(&[vec![20, 10], vec![10, 20]], 1).unwrap().statistic.unwrap(),
            5.4,
            1e-12,
        );
    }
}
