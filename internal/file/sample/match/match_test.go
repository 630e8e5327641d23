package match_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// A bad pattern would otherwise wait for the first sample that needs it.
func TestEveryLazyPatternCompiles(t *testing.T) {
	paths, _ := filepath.Glob("../*/*.go")
	beside, _ := filepath.Glob("../*.go")
	patterns := 0
	for _, path := range append(paths, beside...) {
		source, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(source) {
			if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "match.Lazy" {
				patterns++
				if _, err := regexp.Compile(joined(call.Args[0])); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
		}
	}
	if patterns == 0 {
		t.Error("no pattern was found")
	}
}

func joined(literals ast.Node) (pattern string) {
	for node := range ast.Preorder(literals) {
		if literal, ok := node.(*ast.BasicLit); ok {
			piece, _ := strconv.Unquote(literal.Value)
			pattern += piece
		}
	}
	return pattern
}
