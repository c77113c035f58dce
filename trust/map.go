package trust

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/internal/strictyaml"
	"github.com/nomarmy/nomarmy/verify"
)

// A Map lists a repository's boundaries.
type Map []Entry

// An Entry is one boundary: code that decides who may do what, or that does something grave.
type Entry struct {
	// Symbol names a definition, such as refund or Store.get. [WholeFile] stands for all of File.
	Symbol   string   `yaml:"symbol" json:"symbol" want:"required"`
	File     string   `yaml:"file" json:"file" want:"required"`
	Category Category `yaml:"category" json:"category" want:"required,oneof=access tenant data money delete deploy secrets"`
	Reason   string   `yaml:"reason" json:"reason" want:"required"`
	// Line is where a proposal cites the definition. It has no effect in the map.
	Line int `yaml:"line,omitempty" json:"line,omitempty" want:"min=1"`
}

// WholeFile is the symbol that maps all of a file.
const WholeFile = "*"

// A Category says what is at stake at a boundary.
type Category string

// The categories.
const (
	Access  Category = "access"
	Tenant  Category = "tenant"
	Data    Category = "data"
	Money   Category = "money"
	Delete  Category = "delete"
	Deploy  Category = "deploy"
	Secrets Category = "secrets"
)

// ParseMap loads a map or a proposal. Its errors name the file and the line.
func ParseMap(name string, data []byte) (Map, error) {
	m, err := strictyaml.Decode(name, data, func(m *Map, at strictyaml.At) {
		for i := range *m {
			(*m)[i].check(at.Index(i))
		}
	})
	if err != nil {
		return nil, err
	}
	return *m, nil
}

func (e *Entry) check(at strictyaml.At) {
	e.Symbol, e.Reason = strings.TrimSpace(e.Symbol), strings.Join(strings.Fields(e.Reason), " ")
	e.File = path.Clean(strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(e.File), `\`, "/"), "/"))
	if !fs.ValidPath(e.File) || e.File == "." || strings.Contains(e.File, "*") {
		at.Key("file").Errorf("must be one file's path from the repository's root")
	}
	if strings.ContainsFunc(e.Symbol, unicode.IsSpace) || strings.ContainsAny(e.Symbol, "“”‘’") {
		at.Key("symbol").Errorf(`must be one name, such as Store.get, or "*" in straight quotes for the whole file`)
	}
}

// ReadMap loads the map or proposal with this name from a tree. A missing file is an empty map.
func ReadMap(tree fs.FS, name string) (Map, error) {
	data, _, err := readRules(tree, name)
	if err != nil {
		return nil, err
	}
	return ParseMap(name, data)
}

// spelledAs gives each file the Unicode form that its name has in the tree. macOS and its editors decompose accents.
func (m Map) spelledAs(tree fs.FS) Map {
	spelled := slices.Clone(m)
	for i, e := range m {
		for _, form := range []string{norm.NFC.String(e.File), norm.NFD.String(e.File)} {
			if form == e.File {
				continue
			}
			if _, err := fs.Lstat(tree, form); err == nil {
				spelled[i].File = form
			}
		}
	}
	return spelled
}

// YAML returns the map as its file holds it.
func (m Map) YAML() ([]byte, error) { return yaml.Marshal(m) }

// Has reports whether the map holds the entry's symbol, or all of its file.
func (m Map) Has(e Entry) bool {
	return slices.ContainsFunc(m, func(held Entry) bool {
		return held.File == e.File && (held.Symbol == e.Symbol || held.Symbol == WholeFile)
	})
}

// String names the boundary.
func (e Entry) String() string {
	if e.Symbol == WholeFile {
		return e.File
	}
	return e.Symbol + " in " + e.File
}

// AppendTo adds the entries to the text of a map, and keeps its comments.
func (m Map) AppendTo(text []byte) ([]byte, error) {
	held, err := ParseMap(MapFile, text)
	if err != nil {
		return nil, err
	}
	added, err := m.YAML()
	if err != nil {
		return nil, err
	}
	text = verify.NewVersion(MapFile, 0o644, text).Text
	joined := slices.Clone(text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		added = append([]byte("\n"), added...)
	}
	if bytes.Contains(text, []byte("\r\n")) {
		added = bytes.ReplaceAll(added, []byte("\n"), []byte("\r\n"))
	}
	joined = append(joined, added...)
	if all, err := ParseMap(MapFile, joined); err == nil && len(all) == len(held)+len(m) {
		return joined, nil
	}
	// The list is indented or in brackets, so it has to be written anew.
	var document, more yaml.Node
	if err := errors.Join(yaml.Unmarshal(text, &document), more.Encode(m)); err != nil || len(document.Content) == 0 {
		return nil, errors.Join(errors.New(MapFile+" cannot be added to"), err)
	}
	list := document.Content[0]
	list.HeadComment, list.LineComment = strings.TrimSpace(list.HeadComment+"\n"+list.LineComment), ""
	list.Kind, list.Tag, list.Style, list.Value, list.Content = yaml.SequenceNode, "", 0, "", append(list.Content, more.Content...)
	return yaml.Marshal(&document)
}
