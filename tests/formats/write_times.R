# Writes one made-up table of times: `Rscript write_times.R`, with haven, hms and openxlsx.
seconds <- c(76200, 23400.25, 23400.5, 86399, 0, 1, 43200)
day <- as.Date(c(rep("2015-03-01", 3), rep("1959-12-25", 3), "2015-03-01"))
times <- data.frame(
  id = c(1, 1, 1, 2, 2, 2, 1),
  day = day,
  moment = as.POSIXct(86400 * as.numeric(day) + seconds, tz = "UTC"),
  clock = hms::hms(seconds),
  code = "a",
  value = c(3, 5, 1, 2, 6, 9, 8)
)
as_text <- transform(times, moment = format(moment, "%F %H:%M:%OS2"), clock = format(moment, "%H:%M:%OS2"))
write.csv(as_text, "times.csv", row.names = FALSE, quote = FALSE)
haven::write_sas(times, "times.sas7bdat")
haven::write_xpt(times, "times.xpt", version = 5)

# Stata keeps a time of day as that time on 1 January 1960.
for_stata <- transform(times, clock = as.POSIXct("1960-01-01", tz = "UTC") + seconds)
haven::write_dta(for_stata, "times.dta", version = 15)

book <- openxlsx::createWorkbook()
sheet <- openxlsx::addWorksheet(book, "Times")
serial <- as.numeric(day - as.Date("1899-12-30"))
openxlsx::writeData(book, sheet, transform(times, moment = serial + seconds / 86400, clock = seconds / 86400))
for (shown in list(list(3, "yyyy-mm-dd hh:mm:ss"), list(4, "hh:mm:ss"))) {
  openxlsx::addStyle(book, sheet, openxlsx::createStyle(numFmt = shown[[2]]), rows = 2:8, cols = shown[[1]])
}
openxlsx::saveWorkbook(book, "times.xlsx", overwrite = TRUE)
