# From names_0_1.txt, writes a program that includes the header `wanted` and uses every name that it gave.

$1 == "header" {
  header = $2
  for (i = 3; i <= NF; ++i) included[header] = included[header] " " $i
}
$1 == "names" {
  for (i = 2; i <= NF; ++i) uses[header] = uses[header] "using graft::" $i ";\n"
}
$1 == "members" || $1 == "values" {
  line = "struct Line" NR ($1 == "members" ? " : graft::" $2 : "") " {"
  for (i = 3; i <= NF; ++i) line = line " using graft::" $2 "::" $i ";"
  uses[header] = uses[header] line " };\n"
}

function print_uses(path,    paths, count, k) {
  if (seen[path]++) return
  printf "%s", uses[path]
  count = split(included[path], paths)
  for (k = 1; k <= count; ++k) print_uses(paths[k])
}

END {
  print "#include <graft/" wanted ">\n#include \"" wanted "\"\nnamespace user {"
  print_uses(wanted)
  print "}"
}
