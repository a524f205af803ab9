// Package agreement has only tests: that rankings and conditions give DuckDB's answers on random
// rows, however those are stored and however the work is cut up.
//
// The cases are seeded. More of them: go test ./internal/agreement -seeds 500
package agreement
