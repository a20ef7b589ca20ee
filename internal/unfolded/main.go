// Unfolded lists the lines of Go source that do several things at once, and fails if
// there are any. It holds three rules of this project that no common linter has.
//
//	go run ./internal/unfolded DIR...
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
)

func main() {
	log.SetFlags(0)
	var findings []string
	for _, dir := range os.Args[1:] {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" {
				return err
			}
			source, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			inFile, err := check(path, source)
			findings = append(findings, inFile...)
			return err
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	for _, finding := range findings {
		fmt.Println(finding)
	}
	if len(findings) > 0 {
		os.Exit(1)
	}
}

// check returns a line for each place in a file that breaks a rule.
func check(path string, source []byte) ([]string, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var findings []string
	for node := range ast.Preorder(file) {
		if advice := adviceFor(node); advice != "" {
			findings = append(findings, fmt.Sprintf("%v: %s", positions.Position(node.Pos()), advice))
		}
	}
	return slices.Compact(findings), nil
}

func adviceFor(node ast.Node) string {
	const header = "a header may assign only what its condition tests"
	switch node := node.(type) {
	case *ast.IfStmt:
		if !assignsOnlyWhatIsTested(node.Init, node.Cond) {
			return header
		}
	case *ast.SwitchStmt:
		if !assignsOnlyWhatIsTested(node.Init, testsOf(node)...) {
			return header
		}
	case *ast.AssignStmt:
		if !belongTogether(node.Rhs) {
			return "give each of these assignments a line"
		}
	case *ast.BinaryExpr:
		if isLongCondition(node) {
			return "name the parts of this condition"
		}
	}
	return ""
}

func testsOf(statement *ast.SwitchStmt) []ast.Expr {
	if statement.Tag != nil {
		return []ast.Expr{statement.Tag}
	}
	var tests []ast.Expr
	for _, clause := range statement.Body.List {
		tests = append(tests, clause.(*ast.CaseClause).List...)
	}
	return tests
}

// assignsOnlyWhatIsTested counts the results of one call as one thing, as in "if v, ok := m[k]; ok".
func assignsOnlyWhatIsTested(header ast.Stmt, tests ...ast.Expr) bool {
	if header == nil {
		return true
	}
	assignment, ok := header.(*ast.AssignStmt)
	if !ok {
		return false
	}
	if assignment.Tok != token.DEFINE && assignment.Tok != token.ASSIGN {
		return false
	}
	tested := 0
	for _, variable := range assignment.Lhs {
		if mentions(tests, types.ExprString(variable)) {
			tested++
		}
	}
	return tested >= len(assignment.Rhs)
}

func mentions(tests []ast.Expr, variable string) bool {
	for _, test := range tests {
		for node := range ast.Preorder(test) {
			if part, ok := node.(ast.Expr); ok && types.ExprString(part) == variable {
				return true
			}
		}
	}
	return false
}

// belongTogether allows values that all come from the same function, and two that come from none.
func belongTogether(values []ast.Expr) bool {
	var functions []string
	for _, value := range values {
		functions = append(functions, functionOf(value))
	}
	if len(slices.Compact(functions)) > 1 {
		return false
	}
	return len(values) <= 2 || functions[0] != ""
}

// functionOf returns the name of the function that gives a value. It is empty for any
// other value, and for one from a conversion or a built-in function such as len.
func functionOf(value ast.Expr) string {
	call, ok := value.(*ast.CallExpr)
	if !ok {
		return ""
	}
	switch function := call.Fun.(type) {
	case *ast.SelectorExpr:
		return function.Sel.Name
	case *ast.Ident:
		isBuiltIn := types.Universe.Lookup(function.Name) != nil
		if !isBuiltIn || function.Name == "append" {
			return function.Name
		}
	}
	return ""
}

// isLongCondition reports whether a condition mixes && with ||, or has more than three parts.
func isLongCondition(condition ast.Expr) bool {
	operators := operatorsOf(condition)
	isMixed := slices.Contains(operators, token.LAND) && slices.Contains(operators, token.LOR)
	return isMixed || len(operators) > 2
}

func operatorsOf(condition ast.Expr) []token.Token {
	binary, ok := ast.Unparen(condition).(*ast.BinaryExpr)
	if !ok {
		return nil
	}
	if binary.Op != token.LAND && binary.Op != token.LOR {
		return nil
	}
	return slices.Concat(operatorsOf(binary.X), []token.Token{binary.Op}, operatorsOf(binary.Y))
}
