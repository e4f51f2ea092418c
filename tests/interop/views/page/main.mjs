// node main.mjs chromium|firefox FOLDER [PART OF A CHECK'S NAME]

import './address_checks.mjs';
import {runChecks} from './check.mjs';
import './comparison_checks.mjs';
import './filter_checks.mjs';
import './function_checks.mjs';
import './graph_checks.mjs';
import './search_checks.mjs';

await runChecks();
