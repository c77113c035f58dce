package sandbox_test

import (
	"fmt"

	"github.com/nomarmy/nomarmy/sandbox"
)

func ExampleRecipe_Key() {
	recipe := func(lock string) sandbox.Recipe {
		return sandbox.Recipe{
			Inputs: []sandbox.File{{Path: "go.sum", Mode: 0o644, Data: []byte(lock)}},
			Steps:  []sandbox.Step{{Name: "download modules", Script: "go mod download"}},
		}
	}
	cached := recipe("v1").Key()
	fmt.Println(recipe("v1").Key() == cached, recipe("v2").Key() == cached)
	// Output: true false
}

func ExampleTool_Prefix() {
	recipe := sandbox.Recipe{Tools: []sandbox.Tool{{
		Name:     "java 21",
		Check:    `java -version 2>&1 | grep -q '"21'`,
		Conda:    "openjdk=21",
		CondaEnv: "JAVA_HOME=$PREFIX/lib/jvm",
	}}}
	// Recipes that ask for the same packages share them.
	fmt.Println(recipe.Tools[0].Prefix() == sandbox.Tool{Name: "a JDK", Conda: "openjdk=21"}.Prefix())
	// Output: true
}
