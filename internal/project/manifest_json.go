package project

import (
	"encoding/json"
	"strings"

	"github.com/tailscale/hujson"
)

// A jsonObject holds its keys in their exact case, as package managers do and encoding/json's structs do not.
// A value of another type than the one asked for counts as missing.
type jsonObject map[string]json.RawMessage

func parseJSONObject(data []byte) (object jsonObject, err error) {
	err = json.Unmarshal([]byte(Text(data)), &object)
	return object, err
}

// withoutComments turns JSON with comments and trailing commas into plain JSON.
func withoutComments(data []byte) ([]byte, error) {
	return hujson.Standardize([]byte(Text(data) + "\n"))
}

func jsonValue[T any](raw json.RawMessage) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

func (o jsonObject) object(key string) jsonObject { return jsonValue[jsonObject](o[key]) }

func (o jsonObject) text(key string) string { return jsonValue[string](o[key]) }

// texts reads a string, or a list of them.
func (o jsonObject) texts(key string) []string {
	if strings.HasPrefix(string(o[key]), `"`) {
		return []string{o.text(key)}
	}
	return jsonValue[[]string](o[key])
}

// table reads an object of strings.
func (o jsonObject) table(key string) map[string]string { return jsonValue[map[string]string](o[key]) }

// stringsIn lists the strings of a value at any depth, but not its keys.
func stringsIn(raw json.RawMessage) (all []string) {
	if text := jsonValue[string](raw); text != "" {
		return []string{text}
	}
	for _, item := range jsonValue[[]json.RawMessage](raw) {
		all = append(all, stringsIn(item)...)
	}
	object := jsonValue[jsonObject](raw)
	for _, key := range keysInOrder(object) {
		all = append(all, stringsIn(object[key])...)
	}
	return all
}
