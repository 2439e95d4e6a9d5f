# Writes one made-up table with other programs' writers: `Rscript write.R`, with haven and writexl.
visits <- data.frame(
  id = c(1, 2, 9007199254740, 2),
  day = as.Date(c("1959-12-31", "2010-03-04", "2024-02-29", NA)),
  moment = as.POSIXct(c("1959-12-31 23:59:59", "2010-03-04 00:00:00", "2024-02-29 23:30:00", NA), tz = "UTC"),
  code = c("I21.4", "E11", "", "I10"),
  value = c(6.4, NA, -0.25, 1234.5),
  ward = c("Malmö", "a, \"b\"", NA, "Malmö")
)
write.csv(transform(visits, id = sprintf("%.0f", id), moment = format(moment, "%F %T")), "visits.csv", row.names = FALSE)
writexl::write_xlsx(list(About = data.frame(note = "Made up"), Visits = visits), "visits.xlsx")
writexl::write_xlsx(list(A = visits, B = visits), "twice.xlsx")
visits$value[2] <- haven::tagged_na("A")
haven::write_sas(visits, "visits.sas7bdat")
haven::write_xpt(visits, "visits.xpt", version = 5)
haven::write_xpt(visits, "visits8.xpt", version = 8)
visits$value[2] <- haven::tagged_na("a")
haven::write_dta(visits, "visits.dta", version = 15)
visits$ward[3] <- ""
haven::write_dta(visits, "long_strings.dta", version = 14, strl_threshold = 2)
