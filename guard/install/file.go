package install

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"overheard/guard/wire"
)

// A document is a client's settings, which keeps every byte that is not changed.
type document struct {
	mark []byte // of the byte order
	root hujson.Value
	// unit is one level of indentation, and newline the file's line ending.
	unit, newline string
}

// parseDocument takes an empty file for one with no settings.
func parseDocument(path string, whole []byte) (d *document, err error) {
	text := wire.TrimMark(whole)
	d = &document{mark: whole[:len(whole)-len(text)], unit: "  ", newline: "\n"}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	// The clients read strict JSON, and would skip a file with a comment. The parser's own message quotes the file.
	if err := json.Unmarshal(text, new(map[string]jsontext.Value), jsontext.AllowInvalidUTF8(true)); err != nil || jsontext.Value(text).Kind() != '{' {
		line := 1
		if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line += bytes.Count(text[:bad.ByteOffset], []byte("\n"))
		}
		return nil, fmt.Errorf("%s, line %d: expected one JSON object, with no comment, trailing comma or repeated name", path, line)
	}
	if d.root, err = hujson.Parse(text); err != nil {
		return nil, fmt.Errorf("%s is not JSON", path)
	}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if members := d.top().Members; len(members) > 0 {
		_, unit, _ := strings.CutLast(string(members[0].Name.BeforeExtra), "\n")
		d.unit = cmp.Or(unit, d.unit)
	}
	return d, nil
}

func (d *document) top() *hujson.Object { return d.root.Value.(*hujson.Object) }

func (d *document) bytes() []byte { return slices.Concat(d.mark, d.root.Pack()) }

func (d *document) lineAt(depth int) hujson.Extra {
	return hujson.Extra(d.newline + strings.Repeat(d.unit, depth))
}

// valueAt lays out some JSON for a depth.
func (d *document) valueAt(depth int, text jsontext.Value) hujson.Value {
	text = text.Clone()
	_ = text.Indent(jsontext.WithIndentPrefix(strings.Repeat(d.unit, depth)), jsontext.WithIndent(d.unit)) // it is our own
	value, _ := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(d.newline)))
	return value
}

func named(name string) func(hujson.ObjectMember) bool {
	return func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == name }
}

func member(object *hujson.Object, name string) *hujson.Value {
	if i := slices.IndexFunc(object.Members, named(name)); i >= 0 {
		return &object.Members[i].Value
	}
	return nil
}

// ensure returns an object's member, and adds it first if need be. depth is the member's.
func (d *document) ensure(object *hujson.Object, depth int, name, empty string, n *note) *hujson.Value {
	if value := member(object, name); value != nil {
		return value
	}
	added := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: d.lineAt(depth), Value: hujson.String(name)}, Value: d.valueAt(depth, jsontext.Value(empty))}
	if added.Value.BeforeExtra = hujson.Extra(" "); len(object.Members) == 0 {
		object.AfterExtra = append(d.lineAt(depth-1), object.AfterExtra...)
	}
	object.Members, n.Added = append(object.Members, added), append(n.Added, name)
	return member(object, name)
}

// drop undoes ensure.
func (d *document) drop(object *hujson.Object, depth int, name string) {
	object.Members = slices.DeleteFunc(object.Members, named(name))
	if len(object.Members) == 0 {
		object.AfterExtra = bytes.TrimPrefix(object.AfterExtra, d.lineAt(depth-1))
	}
}

// add appends to a list, so that the places of the user's own hooks, by which Codex trusts them, stay as they are.
func (d *document) add(list *hujson.Array, depth int, text jsontext.Value) {
	added := d.valueAt(depth, text)
	if added.BeforeExtra = d.lineAt(depth); len(list.Elements) == 0 {
		list.AfterExtra = append(d.lineAt(depth-1), list.AfterExtra...)
	}
	list.Elements = append(list.Elements, added)
}

// remove undoes add.
func (d *document) remove(list *hujson.Array, depth, index int) {
	if list.Elements = slices.Delete(list.Elements, index, index+1); len(list.Elements) == 0 {
		list.AfterExtra = bytes.TrimPrefix(list.AfterExtra, d.lineAt(depth-1))
	}
}
