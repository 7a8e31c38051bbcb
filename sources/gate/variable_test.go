package gate

import "testing"

func TestASecretThatJSONEscapesKeepsItsVariable(t *testing.T) {
	t.Setenv("SHOP_PASSWORD", "p4ss&<word>")
	if got := variableOf(`p4ss\u0026\u003cword\u003e`); got != "SHOP_PASSWORD" {
		t.Errorf("the variable is %q", got)
	}
}
