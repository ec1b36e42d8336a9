import { serve } from "../serve";
import { remoteCommand } from "./remote-command";

serve({ "command:remote:Command": remoteCommand });
