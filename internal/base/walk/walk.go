// Package walk visits every value of one type inside another value.
package walk

import (
	"reflect"
	"slices"
	"sync"
)

// Each calls visit for each T that root reaches through pointers, slices, maps
// and exported fields. The order is that of fields and elements; inside a map
// it is unspecified.
func Each[T any](root any, visit func(T)) {
	each(reflect.ValueOf(root), reflect.TypeFor[T](), func(v reflect.Value) { visit(v.Interface().(T)) }, false)
}

// Replace changes, in place, each T that the pointer root reaches.
func Replace[T any](root any, change func(T) T) {
	each(reflect.ValueOf(root), reflect.TypeFor[T](), func(v reflect.Value) {
		v.Set(reflect.ValueOf(change(v.Interface().(T))))
	}, true)
}

func each(v reflect.Value, want reflect.Type, visit func(reflect.Value), writes bool) {
	if !v.IsValid() {
		return
	}
	if v.Type() == want {
		visit(v)
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		each(v.Elem(), want, visit, writes)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			each(v.Index(i), want, visit, writes)
		}
	case reflect.Struct:
		for _, i := range fieldsToward(v.Type(), want) {
			each(v.Field(i), want, visit, writes)
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			element := reflect.New(v.Type().Elem()).Elem() // a map's own elements cannot be set
			element.Set(v.MapIndex(key))
			each(element, want, visit, writes)
			if writes {
				v.SetMapIndex(key, element)
			}
		}
	}
}

var routes sync.Map // a struct's type and the wanted one, to the fields between them

// fieldsToward gives the fields of a struct that may lead to the wanted type, so
// that a walk passes over the rest, such as a series of a thousand numbers.
func fieldsToward(t, want reflect.Type) []int {
	key := [2]reflect.Type{t, want}
	if known, ok := routes.Load(key); ok {
		return known.([]int)
	}
	var fields []int
	for _, field := range fieldsOf(t) {
		if mayHold(field.Type, want, map[reflect.Type]bool{}) {
			fields = append(fields, field.Index[0])
		}
	}
	routes.Store(key, fields)
	return fields
}

func mayHold(t, want reflect.Type, tried map[reflect.Type]bool) bool {
	if t == want || t.Kind() == reflect.Interface {
		return true
	}
	if tried[t] {
		return false
	}
	tried[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return mayHold(t.Elem(), want, tried)
	case reflect.Struct:
		return slices.ContainsFunc(fieldsOf(t), func(f reflect.StructField) bool { return mayHold(f.Type, want, tried) })
	}
	return false
}

var visible sync.Map // a struct's type, to the fields that a walk may enter

func fieldsOf(t reflect.Type) []reflect.StructField {
	known, ok := visible.Load(t)
	if !ok {
		known = slices.DeleteFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !f.IsExported() && !f.Anonymous })
		visible.Store(t, known)
	}
	return known.([]reflect.StructField)
}
