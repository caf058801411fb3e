---A released path: showing, hiding and typing into Claude's terminal.
require("claudecode.app.wiring") -- opening a terminal may start the binary

return require("claudecode.core.terminals")
