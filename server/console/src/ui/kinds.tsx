import {
  Archive,
  Box,
  Braces,
  BrainCircuit,
  CirclePlay,
  Cog,
  Database,
  Droplet,
  Eye,
  FileBox,
  Files,
  Folder,
  FolderKanban,
  HardDrive,
  Radar,
  Radio,
  Route,
  Sparkles,
  Table2,
  Workflow,
  type LucideIcon,
} from "lucide-react";
import { collectionOf } from "@/api/names";

const KINDS: Record<string, { label: string; icon: LucideIcon }> = {
  catalogs: { label: "Catalog", icon: Database },
  schemas: { label: "Schema", icon: Folder },
  tables: { label: "Table", icon: Table2 },
  views: { label: "View", icon: Eye },
  volumes: { label: "Volume", icon: HardDrive },
  filesets: { label: "Fileset", icon: Files },
  topics: { label: "Topic", icon: Radio },
  functions: { label: "Function", icon: Braces },
  models: { label: "Model", icon: BrainCircuit },
  buckets: { label: "Bucket", icon: Archive },
  jobs: { label: "Job", icon: Cog },
  flows: { label: "Flow", icon: Workflow },
  artifacts: { label: "Artifact", icon: FileBox },
  ingestions: { label: "Ingestion", icon: Radar },
  taps: { label: "Tap", icon: Droplet },
  pipelines: { label: "Pipeline", icon: Route },
  labels: { label: "Label", icon: FolderKanban },
  onboardings: { label: "Onboarding", icon: Sparkles },
  runs: { label: "Run", icon: CirclePlay },
};

/** The word and the icon for what a resource name names. */
export function kindOf(name: string): { label: string; icon: LucideIcon } {
  return KINDS[collectionOf(name)] ?? { label: "Object", icon: Box };
}

export function KindIcon({ name }: { name: string }) {
  const { icon: Icon } = kindOf(name);
  return <Icon className="muted" />;
}
