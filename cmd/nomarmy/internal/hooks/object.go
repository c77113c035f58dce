package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// An object is a JSON object that keeps its keys in order, and its values as they were written.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

func (o *object) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') && open != nil {
		return errors.New("an object is expected")
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		m := member{key: key.(string)} // the decoder gives no other key
		if err := decoder.Decode(&m.value); err != nil {
			return err
		}
		if o.index(m.key) >= 0 {
			return errors.New("the key " + m.key + " appears twice")
		}
		*o = append(*o, m)
	}
	return nil
}

func (o object) encode() json.RawMessage {
	var members []json.RawMessage
	for _, m := range o {
		members = append(members, slices.Concat(encodeString(m.key), []byte(":"), m.value))
	}
	return enclose("{", members, "}")
}

// enclose joins by hand, since json.Marshal would rewrite the & < and > of the user's commands.
func enclose(open string, items []json.RawMessage, end string) json.RawMessage {
	out := []byte(open)
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, end...)
}

func encodeString(text string) json.RawMessage {
	data, _ := json.Marshal(text) // any string can be encoded
	return data
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

// read decodes a key's value, and leaves into as it is if there is none.
func read[T any](o object, key string, into *T) error {
	if i := o.index(key); i >= 0 {
		return json.Unmarshal(o[i].value, into)
	}
	return nil
}

// set drops a key whose value is an empty object or list.
func (o *object) set(key string, value json.RawMessage) {
	i, empty := o.index(key), string(value) == "{}" || string(value) == "[]"
	switch {
	case i >= 0 && empty:
		*o = slices.Delete(*o, i, i+1)
	case i >= 0:
		(*o)[i].value = value
	case !empty:
		*o = append(*o, member{key, value})
	}
}
