import { serve } from "../serve";
import { tlsResources } from "./resources";

serve(tlsResources);
