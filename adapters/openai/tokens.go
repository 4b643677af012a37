package openai

import (
	"unicode/utf8"

	"signalbox/core"
)

const (
	// What a chat template may add.
	tokensAroundPrompt, tokensAroundMessage, tokensAroundTool = 32, 8, 24
	tokensPerMedia                                            = 1024
)

// mayBeCut refuses a prompt that a server which cuts without a word might have no room for.
// Routing goes by size alone, and figures, hashes and most scripts take far more tokens than their size suggests.
func mayBeCut(request *core.Request, model *core.Model) error {
	if !model.CutsSilently || model.MaxContext == 0 {
		return nil
	}
	if tokens := mostTokens(request); tokens > model.MaxContext {
		return &core.Failure{Outcome: core.OutcomeOverflow, Message: "it might cut the prompt without saying so", PromptTokens: tokens, Window: model.MaxContext}
	}
	return nil
}

// mostTokens is a high estimate of what the context window must hold at once.
func mostTokens(request *core.Request) (tokens int) {
	if request.Task == core.TaskEmbed {
		for _, input := range request.Inputs() {
			tokens = max(tokens, mostTokensOf(input.Data.String()))
		}
		return tokens + 2 // the marks of its start and end
	}
	tokens = tokensAroundPrompt + mostTokensOf(request.Suffix.String())
	for _, tool := range request.Tools {
		tokens += tokensAroundTool + mostTokensOf(tool.Name.String()+tool.Description.String()+string(tool.Parameters))
	}
	for _, message := range request.Messages {
		tokens += tokensAroundMessage
		for _, part := range message.Parts {
			if part.Kind == core.PartText {
				tokens += mostTokensOf(part.Data.String())
			} else {
				tokens += tokensPerMedia
			}
		}
		for _, call := range message.Calls {
			tokens += tokensAroundTool + mostTokensOf(call.Name.String()+call.Arguments.String())
		}
	}
	return tokens
}

// mostTokensOf counts a token for each digit, sign and capital, for every few small letters or
// spaces in a row, and for each byte of another character but its first.
func mostTokensOf(text string) (tokens int) {
	const longestWord = 12 // a longer run is more likely a code, of two letters to a token
	letters, spaces := 0, 0
	for _, r := range text {
		switch {
		case r >= 'a' && r <= 'z':
			if letters, spaces = letters+1, 0; letters%4 == 1 || letters > longestWord && letters%2 == 1 {
				tokens++
			}
		case r == ' ':
			if letters, spaces = 0, spaces+1; spaces%4 == 2 { // the first goes with the next word
				tokens++
			}
		default:
			letters, spaces, tokens = 0, 0, tokens+max(utf8.RuneLen(r)-1, 1)
		}
	}
	return tokens
}
