textures/t/wall { { map $whiteimage } }
textures/t/glass { surfaceparm trans
	{ map $whiteimage blendFunc add } }
textures/t/noimage { { map textures/t/Gone.tga } }
textures/t/nobase { q3map_baseShader textures/t/undefined.tga
	{ map $whiteimage } }
textures/t/circle { q3map_baseShader textures/t/circle
	{ map $whiteimage } }
textures/t/sky { skyParms env/gone 512 - }
textures/t/invisible { surfaceparm nodraw
	surfaceparm trans }
textures/t/illusion { surfaceparm nonsolid
	{ map $whiteimage } }
textures/t/trigger { surfaceparm nonsolid
	surfaceparm nodraw }
textures/t/words
{
	q3map_bounce
	q3map_bouncescale
	q3map_forcemeta
	q3map_lightmapaxis
	q3map_lightmapbrightness
	q3map_lightmapfilterradius
	q3map_lightmapgamma
	q3map_nonplanar
	q3map_novertexlight
	q3map_vertexscale
	q3map_colorgen
	q3map_colormod
	q3map_deprecateshader
	q3map_floodlight
	q3map_lightstyle
	q3map_nofast
	q3map_fogdir
	q3map_foliage
	q3map_fur
	q3map_indexed
	q3map_rgbgen
	q3map_rgbmod
	q3map_surfacemodel
	q3map_terrain
	q3map_material
	q3map_nonPlanar
	{ map $whiteimage }
}
