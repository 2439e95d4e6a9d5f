//! Lists of mixed kinds, as in `select(("person", key, day.named("first_day")))`.

use super::nodes::{Ident, SelectItem, SortKey, Sql};

/// One item, or a tuple, array, vector, option or mapped iterator of lists, which is flattened.
pub trait SqlList<T = Sql>: Sized {
    fn add_to(self, items: &mut Vec<T>);

    fn into_items(self) -> Vec<T> {
        let mut items = Vec::new();
        self.add_to(&mut items);
        items
    }
}

macro_rules! single_items {
    ($($kind:ty),*) => {$(
        impl<T: From<Sql>> SqlList<T> for $kind {
            fn add_to(self, items: &mut Vec<T>) {
                items.push(Sql::from(self).into());
            }
        }
    )*};
}
single_items!(Sql, &Sql, Ident, &Ident, &'static str, char, bool, i32);

impl SqlList<SelectItem> for SelectItem {
    fn add_to(self, items: &mut Vec<SelectItem>) {
        items.push(self);
    }
}

impl SqlList<SortKey> for SortKey {
    fn add_to(self, items: &mut Vec<SortKey>) {
        items.push(self);
    }
}

macro_rules! collections {
    ($([$($generics:tt)*] $kind:ty;)*) => {$(
        impl<T, L: SqlList<T>, $($generics)*> SqlList<T> for $kind {
            fn add_to(self, items: &mut Vec<T>) {
                self.into_iter().for_each(|list| list.add_to(items));
            }
        }
    )*};
}
collections! {
    [] Vec<L>;
    [] Option<L>;
    [const N: usize] [L; N];
    [I: Iterator, F: FnMut(I::Item) -> L] std::iter::Map<I, F>;
}

impl<T, L: SqlList<T> + Clone> SqlList<T> for &[L] {
    fn add_to(self, items: &mut Vec<T>) {
        self.to_vec().add_to(items);
    }
}

impl<T> SqlList<T> for () {
    fn add_to(self, _: &mut Vec<T>) {}
}

macro_rules! tuples {
    ($(($($kind:ident $at:tt),*))*) => {$(
        impl<T, $($kind: SqlList<T>),*> SqlList<T> for ($($kind,)*) {
            fn add_to(self, items: &mut Vec<T>) {
                $(self.$at.add_to(items);)*
            }
        }
    )*};
}
tuples! {
    (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
