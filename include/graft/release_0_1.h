#pragma once

// Names that release 0.1 gave, and that the engine has since changed or moved to an internal header.
//
// Installing makes every header include this one, so it can include none of them. It declares instead:
// `class New; using Old = New;` for a renamed class, and the prototype of a function that has moved.
