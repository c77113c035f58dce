package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
)

// Install puts nomarmy's hook into the agent's file, in place of an earlier one.
func (a Agent) Install(file string, flags []string) error {
	// Status 2 would send the agent back, and a usage error gives it every time.
	command, _ := json.Marshal("nomarmy " + runArgs(a.Name, flags) + " || exit 1") // any string can be encoded
	_, err := a.editFile(file, fmt.Sprintf(a.entry, command))
	return err
}

// Uninstall takes the hook out again, and reports whether it was there.
func (a Agent) Uninstall(file string) (bool, error) { return a.editFile(file, "") }

func (a Agent) editFile(file, add string) (found bool, _ error) {
	mode := fs.FileMode(0o644)
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return false, fmt.Errorf("%s is a link or a folder, and only a regular file is edited", file)
	} else if err == nil {
		mode = info.Mode().Perm()
	}
	if info, err := os.Lstat(filepath.Dir(file)); err == nil && !info.IsDir() {
		return false, fmt.Errorf("%s is a link or a file, and only a real folder is written to", filepath.Dir(file))
	}
	before, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	after, found, err := a.edit(before, add)
	if err != nil {
		return false, fmt.Errorf("%s was left as it is: %w", file, err)
	}
	if !found && add == "" {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return false, err
	}
	return found, atomicfile.Write(file, after, mode)
}

// edit drops nomarmy's hooks from settings, and then adds an entry, if any. All else keeps its order and its comments.
func (a Agent) edit(text []byte, add string) (_ []byte, found bool, _ error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte(a.empty)
	}
	document, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return nil, false, err
	}
	standard := document.IsStandard()
	if !standard && !a.takesComments {
		return nil, false, errors.New("it has comments or trailing commas, which " + a.Name + " does not read")
	}
	events, err := member[*hujson.Object](&document, "hooks", "{}")
	if err != nil {
		return nil, false, err
	}
	entries, err := member[*hujson.Array](events, a.event, "[]")
	if err != nil {
		return nil, false, err
	}
	list := entries.Value.(*hujson.Array) // member has checked that
	found = a.dropOurs(list)
	if add != "" {
		entry, _ := hujson.Parse([]byte(add)) // it is our own
		list.Elements = append(list.Elements, entry)
	}
	dropEmpty(events, a.event)
	dropEmpty(&document, "hooks")
	if !standard {
		return document.Pack(), found, nil
	}
	document.Minimize()
	var out bytes.Buffer
	err = json.Indent(&out, append(document.Pack(), '\n'), "", indentOf(text))
	if bytes.Contains(text, []byte("\r\n")) {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n")), found, err
	}
	return out.Bytes(), found, err
}

// member returns the value of a key, which it adds if that is missing.
func member[T hujson.ValueTrimmed](parent *hujson.Value, key, empty string) (*hujson.Value, error) {
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("an object is expected")
	}
	if len(slices.DeleteFunc(slices.Clone(object.Members), func(m hujson.ObjectMember) bool { return !named(m, key) })) > 1 {
		return nil, errors.New("the key " + key + " appears twice")
	}
	if parent.Find("/"+key) == nil {
		value, _ := hujson.Parse([]byte(empty)) // it is our own
		object.Members = append(object.Members, hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: value})
	}
	value := parent.Find("/" + key)
	if _, ok := value.Value.(T); !ok {
		return nil, fmt.Errorf("%s is not of the form %s", key, empty)
	}
	return value, nil
}

func named(m hujson.ObjectMember, key string) bool { return textOf(&m.Name) == key }

func textOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String() // a string is a literal
}

func dropEmpty(parent *hujson.Value, key string) {
	object := parent.Value.(*hujson.Object) // member has checked that
	object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool {
		bare := m.Value.Clone()
		bare.Minimize()
		return named(m, key) && (bare.String() == "{}" || bare.String() == "[]")
	})
}

// dropOurs removes nomarmy's hooks from a list, and the groups that held nothing else.
func (a Agent) dropOurs(list *hujson.Array) (found bool) {
	list.Elements = slices.DeleteFunc(list.Elements, func(entry hujson.Value) bool {
		ours := strings.HasPrefix(textOf(entry.Find("/command"))+textOf(entry.Find("/bash")), "nomarmy "+runArgs(a.Name, nil))
		if group := entry.Find("/hooks"); group != nil {
			if inner, ok := group.Value.(*hujson.Array); ok && a.dropOurs(inner) {
				found, ours = true, len(inner.Elements) == 0
			}
		}
		found = found || ours
		return ours
	})
	return found
}

func indentOf(text []byte) string {
	_, second, _ := bytes.Cut(text, []byte("\n"))
	return cmp.Or(string(second[:len(second)-len(bytes.TrimLeft(second, " \t"))]), "  ")
}
