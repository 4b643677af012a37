package tools

import (
	"encoding/json"
	"strconv"
	"strings"
)

// codex needs arguments: no variable moves it from OpenAI, not even OPENAI_BASE_URL. They beat
// every config file, and are few, since it will not start with one that it does not know.
func codex(target Target, _ Getenv) (Setup, error) {
	const provider = "model_providers.signalbox."
	settings := []string{
		"model_provider=signalbox", provider + "name=Signalbox", provider + "base_url=" + target.versioned(), provider + "env_key=" + KeyVariable,
		"model=" + tomlString(target.Model), "review_model=" + tomlString(target.Model), "analytics.enabled=false",
		"features.apps=false", "features.plugins=false", // they come from chatgpt.com, where an app's tools also run
	}
	if target.Context > 0 { // it has no setting for the output
		settings = append(settings, "model_context_window="+strconv.Itoa(target.Context))
	}
	setup := Setup{Program: "codex", Variables: []Variable{{KeyVariable, target.Key.Reveal()}}}
	for _, setting := range settings {
		setup.Arguments = append(setup.Arguments, "-c", setting)
	}
	return setup, nil
}

// tomlString prefers single quotes, which survive the scripts that start it on Windows.
func tomlString(text string) string {
	if !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	quoted, _ := json.Marshal(text) // TOML has the same escapes
	return string(quoted)
}
