package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/nomarmy/nomarmy/internal/atomicfile"
	"github.com/nomarmy/nomarmy/internal/strictyaml"
)

// A document is a YAML file that is edited without losing its comments or its order.
type document struct {
	root yaml.Node
	// preamble is a file that has nothing but comments.
	preamble []byte
}

func parseDocument(data []byte) (*document, error) {
	d := &document{}
	if err := yaml.Unmarshal(data, &d.root); err != nil {
		return nil, err
	}
	if len(d.root.Content) == 0 {
		d.root = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
		if len(bytes.TrimSpace(data)) > 0 {
			d.preamble = append(bytes.TrimSpace(data), '\n')
		}
	}
	return d, nil
}

// child returns the value that keys lead to from node, and adds what is missing.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	if node.Kind != yaml.MappingNode {
		node.Kind, node.Tag, node.Value = yaml.MappingNode, "", ""
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return child(node.Content[i+1], keys[1:]...)
		}
	}
	value := &yaml.Node{}
	node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: keys[0]}, value)
	return child(value, keys[1:]...)
}

func (d *document) at(keys ...string) *yaml.Node { return child(d.root.Content[0], keys...) }

func (d *document) bytes() ([]byte, error) {
	out := bytes.NewBuffer(d.preamble)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&d.root), encoder.Close())
	return out.Bytes(), err
}

// edited returns a global file with one value set, if it then loads.
func edited[T, V any](file string, check func(*T, place), value V, keys ...string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	d, err := parseDocument(data)
	if err == nil {
		err = d.at(keys...).Encode(value)
	}
	if err == nil {
		data, err = d.bytes()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	_, err = loaded(strictyaml.Decode(file, data, check))
	return data, err
}

// AddAgent writes an agent to agents.yml in dir, in place of any of that name. If role is set, it makes the agent
// fill that role in config.yml. All else in the files stays. Nothing is written unless they load and ready returns nil.
func AddAgent(dir, name string, agent Agent, role string, ready func() error) (err error) {
	if _, err := LoadGlobal(dir); err != nil {
		return err
	}
	agents, army := filepath.Join(dir, agentsFile), filepath.Join(dir, settingsFile)
	texts := map[string][]byte{}
	if texts[agents], err = edited(agents, (*agentList).check, agent, "agents", name); err != nil {
		return err
	}
	if role != "" {
		if texts[army], err = edited(army, (*settings).check, name, "army", "roles", role, "agent"); err != nil {
			return err
		}
	}
	if err := ready(); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for file, text := range texts {
		if target, err := filepath.EvalSymlinks(file); err == nil {
			file = target
		}
		err = errors.Join(err, atomicfile.Write(file, text, 0o600))
	}
	return err
}

// Fill returns a contract's text with the criteria of found added. One that the text has already, by its words,
// gains the new proofs and keeps all else. A retired one stays as it is. The text may be empty.
func Fill(file string, text []byte, found Acceptance) ([]byte, error) {
	known := &Acceptance{}
	d, err := parseDocument(text)
	if err == nil && len(d.at().Content) > 0 {
		known, err = ParseAcceptance(file, text)
	} else if err == nil {
		err = d.at().Encode(Acceptance{Feature: found.Feature, Run: found.Run})
	}
	if err != nil {
		return nil, err
	}
	list := d.at("criteria")
	list.Kind, list.Tag, list.Style = yaml.SequenceNode, "", 0
	for _, criterion := range found.Criteria {
		i := slices.IndexFunc(known.Criteria, func(c Criterion) bool { return c.Text == criterion.Text || c.ID == criterion.ID })
		if i < 0 {
			criterion.ID = known.freeID(criterion.ID)
			list.Content, known.Criteria = append(list.Content, &yaml.Node{}), append(known.Criteria, criterion)
			err = errors.Join(err, list.Content[len(list.Content)-1].Encode(criterion))
		} else if known.Criteria[i].gain(criterion.ProvenBy) {
			err = errors.Join(err, child(list.Content[i], "proven_by").Encode(known.Criteria[i].ProvenBy))
			child(list.Content[i], "status").Value = string(CriterionMet)
		}
	}
	if err != nil {
		return nil, err
	}
	return d.bytes()
}

func (a *Acceptance) freeID(id string) string {
	for n := 1; id == "" || slices.ContainsFunc(a.Criteria, func(c Criterion) bool { return c.ID == id }); n++ {
		id = fmt.Sprint("AC-", n)
	}
	return id
}

// gain reports whether any of proofs was new.
func (c *Criterion) gain(proofs []Proof) (gained bool) {
	for _, proof := range proofs {
		same := func(p Proof) bool { return p.File == proof.File && p.Test == proof.Test }
		if c.Status != CriterionRetired && !slices.ContainsFunc(c.ProvenBy, same) {
			c.ProvenBy, gained = append(c.ProvenBy, proof), true
		}
	}
	return gained
}
