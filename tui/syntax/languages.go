package syntax

// A language is the little that tells its pieces apart.
type language struct {
	names    string
	line     string    // starts a comment that ends with the line
	block    [2]string // opens and closes a comment
	quotes   string    // each encloses a string within a line
	long     string    // encloses a string of any number of lines
	keywords string    // with a space before and after each
	anyCase  bool
}

func languages() []language {
	const both = `"'`
	const common = " if else for while return break continue true false "
	const cLike = common + "do switch case default class new this try catch throw const static void enum public private protected null "
	stars := [2]string{"/*", "*/"}
	return []language{
		{names: "go golang", line: "//", block: stars, quotes: both, long: "`",
			keywords: " if else for return break continue true false nil func var const type struct interface map chan go defer range switch case default select package import fallthrough goto iota "},
		{names: "python py python3", line: "#", quotes: both, long: `"""`,
			keywords: common + "True False None def class elif import from as with try except finally raise pass lambda yield async await and or not in is global nonlocal del assert match case "},
		{names: "javascript js jsx mjs typescript ts tsx", line: "//", block: stars, quotes: both, long: "`",
			keywords: cLike + "function let var async await import export from extends implements interface type of in typeof instanceof undefined finally yield delete as readonly super "},
		{names: "rust rs", line: "//", block: stars, quotes: `"`,
			keywords: common + "fn let mut const static struct enum trait impl pub use mod match loop in as ref move self Self where async await dyn unsafe type crate super "},
		{names: "c h cpp c++ cc hpp objc", line: "//", block: stars, quotes: both,
			keywords: cLike + "struct union typedef sizeof int long short char float double bool unsigned signed auto namespace using template typename virtual include define extern inline goto delete nullptr NULL constexpr "},
		{names: "java csharp cs c# kotlin kt scala swift dart groovy", line: "//", block: stars, quotes: both, long: `"""`,
			keywords: cLike + "import package using namespace interface extends implements override abstract final finally throws var val let fun func def struct int long double boolean bool async await when in is guard nil super object record "},
		{names: "php", line: "//", block: stars, quotes: both,
			keywords: cLike + "function echo foreach as use namespace extends implements elseif finally match fn "},
		{names: "ruby rb elixir ex", line: "#", quotes: both,
			keywords: common + "def defp defmodule end class module do elsif unless until begin rescue ensure yield require nil self case when then and or not fn "},
		{names: "sh bash shell zsh fish console powershell ps1 makefile make", line: "#", quotes: both,
			keywords: common + "then elif fi do done case esac in function export local until exit set "},
		{names: "dockerfile docker", line: "#", quotes: both,
			keywords: " FROM AS RUN CMD COPY ADD ENV ARG WORKDIR EXPOSE ENTRYPOINT USER VOLUME LABEL HEALTHCHECK "},
		{names: "sql sqlite postgresql postgres mysql", line: "--", block: stars, quotes: "'", anyCase: true,
			keywords: " select from where and or not null is in as on join left right inner outer group by order having limit insert into values update set delete create alter drop table index view primary foreign key references unique default distinct union with case when then else end asc desc exists between like begin commit "},
		{names: "lua", line: "--", block: [2]string{"--[[", "]]"}, quotes: both,
			keywords: common + "function local end then elseif do in nil and or not repeat until "},
		{names: "haskell hs elm", line: "--", block: [2]string{"{-", "-}"}, quotes: `"`,
			keywords: " if then else case of let in where do data type newtype class instance deriving import module "},
		{names: "r julia perl", line: "#", quotes: both, keywords: common + "function end in my sub use using TRUE FALSE NULL "},
		{names: "json jsonc json5 jsonl", line: "//", block: stars, quotes: `"`, keywords: " true false null "},
		{names: "yaml yml toml ini conf env hcl terraform", line: "#", quotes: both, keywords: " true false null "},
		{names: "html xml svg vue", block: [2]string{"<!--", "-->"}, quotes: `"`},
		{names: "css scss less", block: stars, quotes: both, keywords: " important media import "},
	}
}
