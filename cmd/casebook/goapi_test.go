//go:build unix

package main

import (
	"fmt"
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/casebook/casebook/"

// goAPI describes, one line each, what a program outside the module can name.
func goAPI(t *testing.T) (lines []string) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		if export == "" || strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(export) }).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, fact := range describe(object) {
					if !strings.Contains(fact, "internal/") { // which no outsider can name
						lines = append(lines, strings.TrimPrefix(path, module)+": "+fact)
					}
				}
			}
		}
	}
	return lines
}

// describe leaves out what may change without breaking a caller: the names of
// parameters, the order of fields, and the value of a number such as a limit.
func describe(object types.Object) []string {
	show := func(t types.Type) string {
		return types.TypeString(t, func(p *types.Package) string {
			if p == object.Pkg() {
				return ""
			}
			return strings.TrimPrefix(p.Path(), module)
		})
	}
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		if object.Val().Kind() == constant.String {
			return []string{fmt.Sprintf("const %s %s = %s", name, show(object.Type()), object.Val())}
		}
		return []string{"const " + name + " " + show(object.Type())}
	case *types.Var:
		return []string{"var " + name + " " + show(object.Type())}
	case *types.Func:
		return []string{"func " + name + callShape(object.Signature(), show)}
	}
	var facts []string
	switch shape := object.Type().Underlying().(type) {
	case *types.Struct:
		facts = append(facts, "type "+show(object.Type())+" struct")
		for field := range shape.Fields() {
			if field.Exported() {
				facts = append(facts, "field "+name+"."+field.Name()+" "+show(field.Type()))
			}
		}
	case *types.Interface: // one line, since another method breaks those who implement it
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name()+callShape(method.Signature(), show))
		}
		return []string{"type " + name + " interface{" + strings.Join(methods, "; ") + "}"}
	default:
		facts = append(facts, "type "+show(object.Type())+" "+show(shape))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if f := method.Obj().(*types.Func); f.Exported() {
			receiver := "*" + name
			if types.NewMethodSet(object.Type()).Lookup(f.Pkg(), f.Name()) != nil {
				receiver = name
			}
			facts = append(facts, "method ("+receiver+") "+f.Name()+callShape(f.Signature(), show))
		}
	}
	return facts
}

func callShape(s *types.Signature, show func(types.Type) string) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var bare []*types.Var
		for v := range tuple.Variables() {
			bare = append(bare, types.NewParam(token.NoPos, nil, "", v.Type()))
		}
		return types.NewTuple(bare...)
	}
	var generic []string
	for parameter := range s.TypeParams().TypeParams() {
		generic = append(generic, "["+parameter.Obj().Name()+" "+show(parameter.Constraint())+"]")
	}
	return strings.Join(generic, "") + strings.TrimPrefix(show(types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())), "func")
}
