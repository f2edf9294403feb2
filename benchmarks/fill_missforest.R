# Fill the CSV on standard input with missForest, and print it. The arguments are the columns' scales.
gappy <- read.csv(file("stdin"), colClasses = ifelse(commandArgs(TRUE) == "nominal", "factor", "numeric"))
set.seed(1)
write.csv(missForest::missForest(gappy)$ximp, row.names = FALSE)
