package fence

import "testing"

func TestBlocksEndWhereMarkdownEndsThem(t *testing.T) {
	const docstring = "def f():\n    \"\"\"Use:\n    ```python\n    f()\n    ```\n\t```\n    \"\"\"\n"
	for _, c := range []struct{ text, code, closing string }{
		{"```python\n" + docstring + "```\n\nDone.", docstring, ""},
		{"1. ```sh\n   ls\n   ```\n\nDone.", "ls\n", ""},
		{"- 1) ~~~\n     ls", "ls", "\n     ~~~"},
		{"- a\n\n    ```\n    ls\n    ```\nDone.", "ls\n", ""},
		{"```md\n- ```\n   ```\nDone.", "- ```\n", ""},
		{"- ```inline``` code", "", ""},
	} {
		if code, closed := LastBlock(c.text), Close(c.text); code != c.code || closed != c.text+c.closing {
			t.Errorf("%q has the code %q, and closes as %q", c.text, code, closed)
		}
	}
}
