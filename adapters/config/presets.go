package config

import "signalbox/adapters/connect"

// A preset is what is known of a hosted provider, so that its name and a key are enough.
type preset struct {
	name     string
	kind     connect.Type
	url      string
	variable string // where its own tools look for the key
	idPrefix string
	pass     []string // its own fields, none of which can name another model or fetch anything
	lacks    []string
}

func presets() []preset {
	return []preset{
		{name: "openai", kind: connect.OpenAI, url: "https://api.openai.com/v1", variable: "OPENAI_API_KEY"},
		{
			name: "openrouter", kind: connect.OpenAI, url: "https://openrouter.ai/api/v1", variable: "OPENROUTER_API_KEY",
			pass: []string{"reasoning", "reasoning_details", "top_k", "min_p", "repetition_penalty"},
		},
		{
			name: "groq", kind: connect.OpenAI, url: "https://api.groq.com/openai/v1", variable: "GROQ_API_KEY",
			lacks: []string{"logprobs", "logit_bias", "messages.name"},
		},
		{
			name: "gemini", kind: connect.OpenAI, url: "https://generativelanguage.googleapis.com/v1beta/openai", variable: "GEMINI_API_KEY",
			idPrefix: "models/", pass: []string{"extra_content"},
		},
		{name: "anthropic", kind: connect.Anthropic, url: "https://api.anthropic.com/v1", variable: "ANTHROPIC_API_KEY"},
		{name: "ollama-cloud", kind: connect.Ollama, url: "https://ollama.com", variable: "OLLAMA_API_KEY"},
	}
}

func presetNames() (names []string) {
	for _, p := range presets() {
		names = append(names, p.name)
	}
	return names
}
