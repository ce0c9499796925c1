// Plays the page's assessment against the real server.

import { page } from "./page.js";
import { play } from "./player.js";
import { serverFor } from "./server.js";

play(serverFor(page.assessment));
