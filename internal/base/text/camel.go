package text

var hump = Pattern(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`)

// SplitCamel puts a separator between the words of a name in camel case: with a space,
// newAPIKey becomes "new API Key".
func SplitCamel(name string, separator rune) string {
	return hump().ReplaceAllString(name, "${1}${3}"+string(separator)+"${2}${4}")
}
