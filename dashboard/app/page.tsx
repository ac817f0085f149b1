export { TrafficView as default } from '../components/list/traffic-view.tsx';
