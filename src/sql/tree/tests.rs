use super::*;

fn printed(value: Sql) -> [String; 3] {
    DialectRef::ALL.map(|dialect| dialect.print(select(&value)).replace("SELECT ", ""))
}

#[test]
fn parentheses_keep_the_order_of_the_tree() {
    let [a, b, c] = ["a", "b", "c"].map(col);
    for (value, expected) in [
        (&a - (&b - &c) - &a * (&b * &c), "a - (b - c) - a * (b * c)"),
        ((&a + &b) % &c - -1, "(a + b) % c - -1"),
        (!a.and(b.or(&c)), "NOT (a AND (b OR c))"),
        ((!&a).equals(b.is_null()), "(NOT a) = (b IS NULL)"),
        (a.between(b.and(&c), concat((&a, &b + 1))), "a BETWEEN (b AND c) AND (a || (b + 1))"),
    ] {
        assert_eq!(printed(value), [expected; 3]);
    }
    let expected = ["((a + b) / c)", "((a + b) DIV c)", "((a + b) // c)"];
    assert_eq!(printed(quotient(&a + &b, c)), expected);
}

#[test]
fn texts_and_names_stay_what_they_are() {
    let [postgres, spark, _] = printed(string("{0}'\\\n"));
    assert_eq!(postgres, "('{0}''' || chr(92) || chr(10))");
    assert_eq!(spark, r"('{0}\'' || chr(92) || chr(10))");
    let [postgres, spark, _] = printed(Ident::from("a\"`; b".to_owned()).into());
    assert_eq!([postgres, spark], ["\"a\"\"`; b\"", "`a\"``; b`"]);
}

#[test]
fn a_long_query_is_indented_but_a_name_in_it_is_not() {
    let inner = select(Ident::exact("two\nlines")).from(Ident::from("t".repeat(90)));
    let expected = format!(
        "SELECT *\nFROM (\n  SELECT \"two\nlines\"\n  FROM {}\n) AS subquery",
        "t".repeat(90)
    );
    assert_eq!(DialectRef::POSTGRES.print(select("*").from(inner)), expected);
}
